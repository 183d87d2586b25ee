package org.hstsdk

import org.hstsdk.ModelException.Reason
import org.pytorch.executorch.EValue
import org.pytorch.executorch.Module
import org.pytorch.executorch.Tensor
import java.io.Closeable
import java.io.File

/** A model's computation graph. Not thread-safe. docs/model-format.md specifies its methods and tensors. */
internal interface Graph : Closeable {
    /** Returns the `answer` tensor for [rssi] in dBm and [unknownCount] unknown transmitters. */
    fun forward(rssi: FloatArray, unknownCount: Int): FloatArray

    /** Returns the tracker state [timeDeltaSeconds] after [state]. Its first columns are those of `answer`. */
    fun track(rssi: FloatArray, unknownCount: Int, state: FloatArray, timeDeltaSeconds: Float): FloatArray
}

/** An input of shape (1, `size`). It is reused, because the garbage collector frees direct buffers late. */
private class InputTensor(size: Int) {
    private val buffer = Tensor.allocateFloatBuffer(size)
    private val eValue = EValue.from(Tensor.fromBlob(buffer, longArrayOf(1, size.toLong())))

    fun setValues(values: FloatArray): EValue = eValue.also { buffer.duplicate().put(values) }
}

private fun EValue.toFloatArray(): FloatArray = toTensor().dataAsFloatArray

internal class ExecuTorchGraph private constructor(private val module: Module) : Graph {
    private val inputTensors = HashMap<String, InputTensor>()

    override fun forward(rssi: FloatArray, unknownCount: Int) = runNetwork(rssi, unknownCount)[0].toFloatArray()

    override fun track(rssi: FloatArray, unknownCount: Int, state: FloatArray, timeDeltaSeconds: Float): FloatArray {
        val evidence = setInput("evidence", runNetwork(rssi, unknownCount)[1].toFloatArray())
        val timeDelta = setInput("gap", floatArrayOf(timeDeltaSeconds))
        return module.execute("track", evidence, setInput("last_state", state), timeDelta)[0].toFloatArray()
    }

    private fun runNetwork(rssi: FloatArray, unknownCount: Int): Array<EValue> =
        module.forward(setInput("rssi", rssi), setInput("unknown", floatArrayOf(unknownCount.toFloat())))

    private fun setInput(name: String, values: FloatArray): EValue =
        inputTensors.getOrPut(name) { InputTensor(values.size) }.setValues(values)

    override fun close() = module.close()

    companion object {
        fun load(file: File, manifest: ModelManifest, sourceName: String): Graph {
            var module: Module? = null
            try {
                // Passing a thread count would resize the thread pool that the app's other models share.
                module = Module.load(file.absolutePath)
                // ExecuTorch loads lazily. A warm-up call raises load errors here and ends the dependency on the file.
                val rssi = FloatArray(manifest.transmitters.size) { MISSING_RSSI_DBM }
                val state = FloatArray(manifest.trackerStateSize)
                return ExecuTorchGraph(module).apply {
                    if (state.isEmpty()) forward(rssi, 0) else track(rssi, 0, state, 0f)
                }
            } catch (cause: Throwable) {
                module?.close()
                // A LinkageError indicates a 32-bit device, for which ExecuTorch has no native library.
                if (cause !is RuntimeException && cause !is LinkageError) throw cause
                throw ModelException(Reason.RUNTIME, "$sourceName: ExecuTorch cannot run the model ($cause)", cause)
            }
        }
    }
}
