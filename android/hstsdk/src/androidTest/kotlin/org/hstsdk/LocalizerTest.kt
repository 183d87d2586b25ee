package org.hstsdk

import org.hstsdk.ModelException.Reason
import org.junit.Assert.assertEquals
import org.junit.Assert.assertThrows
import org.junit.Assert.assertTrue
import org.junit.Test
import java.io.File
import java.util.concurrent.CountDownLatch
import java.util.concurrent.Executors
import java.util.concurrent.TimeUnit

private const val THREAD_COUNT = 8

/** Runs the .pte from `make fixtures` on ExecuTorch. */
class LocalizerTest {
    private val cases = loadCases("estimates.json")
    private val scans = cases.map { it.getScan() }
    private val modelBytes = readAsset(MODEL_ASSET)

    @Test fun estimatesMatchPython() {
        val toleranceMetres = if (isAndroidRuntime) 0.25 else 1e-9
        assertTrue(scans.size >= 200)
        Localizer.fromAsset(context, MODEL_ASSET).use { localizer ->
            val estimates = scans.map { localizer.estimate(it) }
            assertEquals(cases.map { it.getStatus() }, estimates.map { it.status })
            assertEquals(setOf(Status.OK, Status.OUTSIDE), estimates.map { it.status }.toSet())
            for ((index, case) in cases.withIndex()) {
                val actual = estimates[index].position
                assertPosition("scan $index", case.optJSONObject("position"), actual, toleranceMetres)
            }
        }
    }

    @Test fun concurrentEstimatesMatchSequentialEstimates() {
        Localizer.fromAsset(context, MODEL_ASSET).use { localizer ->
            val expected = scans.map { localizer.estimate(it) }
            val mismatchCounts = runConcurrently { threadIndex ->
                val scanIndices = (threadIndex until 10_000 step THREAD_COUNT).map { it % scans.size }
                scanIndices.count { localizer.estimate(scans[it]) != expected[it] }
            }
            assertEquals(List(THREAD_COUNT) { 0 }, mismatchCounts)
        }
    }

    @Test fun closeDuringConcurrentEstimatesIsSafe() {
        repeat(20) {
            val localizer = Localizer.fromAsset(context, MODEL_ASSET)
            val expected = scans.take(THREAD_COUNT).map { localizer.estimate(it) }
            val callsBeforeClose = CountDownLatch(100)
            val errorMessages = runConcurrently { threadIndex ->
                if (threadIndex == 0) callsBeforeClose.await().also { localizer.close() }
                assertThrows(IllegalStateException::class.java) {
                    while (true) {
                        val actual = localizer.estimate(scans[threadIndex])
                        callsBeforeClose.countDown()
                        assertEquals(expected[threadIndex], actual)
                    }
                }.message
            }
            assertEquals(List(THREAD_COUNT) { "this Localizer is closed" }, errorMessages)
            localizer.close()
            assertThrows(IllegalStateException::class.java) { localizer.estimate(emptyMap()) }
        }
    }

    @Test fun loadedModelIsIndependentOfItsFile() {
        val file = createTestFile(modelBytes)
        Localizer.fromFile(file).use { localizer ->
            file.writeText("overwritten")
            assertEquals(Status.OK, localizer.estimate(scans[1]).status)
        }
    }

    @Test fun missingModelThrowsModelException() {
        assertLoadFails(Reason.MISSING, File(context.cacheDir, "missing.pte"))
        val error = assertThrows(ModelException::class.java) { Localizer.fromAsset(context, "missing.pte") }
        assertEquals(Reason.MISSING, error.reason)
    }

    @Test fun truncatedOrCorruptModelThrowsModelException() {
        for (size in listOf(0, modelBytes.size - 1, modelBytes.size - 5_000)) {
            assertLoadFails(Reason.DAMAGED, createTestFile(modelBytes.copyOf(size)))
        }
        assertLoadFails(Reason.NOT_A_MODEL, createTestFile(modelBytes.copyOf(100)))
        for (offset in modelBytes.indices step modelBytes.size / 20) {
            val corruptBytes = modelBytes.copyOf().apply { this[offset] = (this[offset].toInt() xor 1).toByte() }
            assertThrows(ModelException::class.java) { Localizer.fromFile(createTestFile(corruptBytes)) }
        }
    }

    @Test fun unsupportedFormatThrowsModelException() {
        assertLoadFails(Reason.NOT_A_MODEL, createTestFile("x,y,ap1\n0,0,-50\n".toByteArray()))
        assertLoadFails(Reason.NOT_A_MODEL, createModelWithFileIdentifier("onnx"))
        assertLoadFails(Reason.RUNTIME, createModelWithFileIdentifier("ET99"))
    }

    /** Creates a copy of the model with the FlatBuffers file [identifier] and a valid checksum. */
    private fun createModelWithFileIdentifier(identifier: String): File {
        val checksumRegex = Regex("(?<=\"sha256\":\")[0-9a-f]{64}")
        val text = String(modelBytes, Charsets.ISO_8859_1).replaceFirst("ET12", identifier)
        val zeroedText = checksumRegex.replaceFirst(text, "0".repeat(64))
        val checksum = computeSha256(zeroedText.toByteArray(Charsets.ISO_8859_1))
        return createTestFile(checksumRegex.replaceFirst(zeroedText, checksum).toByteArray(Charsets.ISO_8859_1))
    }

    private fun assertLoadFails(expectedReason: Reason, file: File) {
        val error = assertThrows(ModelException::class.java) { Localizer.fromFile(file) }
        assertEquals(error.message, expectedReason, error.reason)
        assertTrue(error.message.orEmpty().startsWith(file.path))
    }

    private fun <T> runConcurrently(task: (threadIndex: Int) -> T): List<T> {
        val executor = Executors.newFixedThreadPool(THREAD_COUNT)
        try {
            return List(THREAD_COUNT) { executor.submit<T> { task(it) } }.map { it.get(5, TimeUnit.MINUTES) }
        } finally {
            executor.shutdownNow()
        }
    }
}
