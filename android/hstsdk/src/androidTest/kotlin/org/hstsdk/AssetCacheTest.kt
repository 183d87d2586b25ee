package org.hstsdk

import org.junit.Assert.assertArrayEquals
import org.junit.Assert.assertEquals
import org.junit.Assert.assertThrows
import org.junit.Before
import org.junit.Test
import java.io.File

class AssetCacheTest {
    private val cacheDirectory = File(context.codeCacheDir, "hstsdk")
    private val cacheFile get() = cacheDirectory.listFiles().orEmpty().single()

    private fun loadModel() = Localizer.fromAsset(context, MODEL_ASSET).close()

    @Before fun resetCache() {
        cacheDirectory.deleteRecursively()
        loadModel()
    }

    @Test fun keepsUnchangedCacheFile() {
        cacheFile.setLastModified(1_000_000)
        loadModel()
        assertEquals(1_000_000, cacheFile.lastModified())
    }

    @Test fun replacesStaleOrTruncatedCacheFileAtomically() {
        val expected = readAsset(MODEL_ASSET)
        for (invalidContent in listOf(expected.reversedArray(), expected.copyOf(expected.size / 2))) {
            cacheFile.writeBytes(invalidContent)
            cacheFile.inputStream().use { concurrentReader ->
                loadModel()
                assertArrayEquals(invalidContent, concurrentReader.readBytes())
            }
            assertArrayEquals(expected, cacheFile.readBytes())
        }
    }

    @Test fun failedCopyThrowsStorageError() {
        cacheDirectory.deleteRecursively()
        cacheDirectory.writeText("not a directory")
        assertEquals(ModelException.Reason.STORAGE, assertThrows(ModelException::class.java, ::loadModel).reason)
        cacheDirectory.delete()
    }
}
