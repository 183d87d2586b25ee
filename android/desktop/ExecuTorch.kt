// A desktop implementation of the executorch-android API, which has no desktop build. The signatures
// and the locking follow extension/android in the ExecuTorch repository.

package org.pytorch.executorch

import java.io.Closeable
import java.nio.ByteBuffer
import java.nio.ByteOrder
import java.nio.FloatBuffer
import java.util.concurrent.locks.ReentrantLock
import kotlin.concurrent.withLock

private object Bridge {
    init {
        System.loadLibrary("bridge")
    }

    external fun loadModule(path: String): Long

    external fun destroyModule(handle: Long)

    external fun executeMethod(handle: Long, methodName: String, inputs: Array<FloatBuffer>): Array<ByteBuffer>
}

class Module private constructor(private var handle: Long) : Closeable {
    private val lock = ReentrantLock()

    fun forward(vararg inputs: EValue): Array<EValue> = execute("forward", *inputs)

    fun execute(methodName: String, vararg inputs: EValue): Array<EValue> = lock.withLock {
        check(handle != 0L) { "the module is closed" }
        val outputs = Bridge.executeMethod(handle, methodName, Array(inputs.size) { inputs[it].toTensor().data })
        Array(outputs.size) { EValue.from(Tensor(outputs[it].order(ByteOrder.nativeOrder()).asFloatBuffer())) }
    }

    override fun close() {
        if (!lock.tryLock()) throw IllegalMonitorStateException("close() was called during execute()")
        if (handle != 0L) Bridge.destroyModule(handle)
        handle = 0
        lock.unlock()
    }

    companion object {
        @JvmStatic fun load(modelPath: String?): Module = Module(Bridge.loadModule(checkNotNull(modelPath)))
    }
}

class EValue private constructor(private val tensor: Tensor) {
    fun toTensor(): Tensor = tensor

    companion object {
        @JvmStatic fun from(tensor: Tensor): EValue = EValue(tensor)
    }
}

class Tensor internal constructor(internal val data: FloatBuffer) {
    val dataAsFloatArray: FloatArray get() = FloatArray(data.capacity(), data::get)

    companion object {
        @JvmStatic
        fun allocateFloatBuffer(numElements: Int): FloatBuffer =
            ByteBuffer.allocateDirect(numElements * Float.SIZE_BYTES).order(ByteOrder.nativeOrder()).asFloatBuffer()

        @JvmStatic
        fun fromBlob(data: FloatBuffer, shape: LongArray): Tensor {
            require(data.isDirect && shape.contentEquals(longArrayOf(1, data.capacity().toLong())))
            return Tensor(data)
        }
    }
}
