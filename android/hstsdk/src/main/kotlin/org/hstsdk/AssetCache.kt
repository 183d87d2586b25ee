package org.hstsdk

import android.content.Context
import org.hstsdk.ModelException.Reason
import java.io.File
import java.io.IOException

/**
 * Returns a cache file with the [content] of the asset [name], because ExecuTorch loads only files.
 * The cache is validated by content, not by version, so both stale and corrupt files are replaced.
 */
internal fun cacheAsset(context: Context, name: String, content: ByteArray): File {
    // Android clears the code cache on each app update, so files of renamed assets do not accumulate.
    val directory = File(context.codeCacheDir, "hstsdk").apply { mkdirs() }
    val cacheFile = File(directory, computeSha256(name.toByteArray()) + ".pte")
    try {
        if (!cacheFile.isFile || !cacheFile.readBytes().contentEquals(content)) writeAtomically(cacheFile, content)
    } catch (cause: IOException) {
        throw ModelException(Reason.STORAGE, "$name: cannot copy the asset to $directory (${cause.message})", cause)
    }
    return cacheFile
}

private fun writeAtomically(file: File, content: ByteArray) {
    val temporaryFile = File.createTempFile("copy", ".partial", file.parentFile)
    try {
        temporaryFile.outputStream().use {
            it.write(content)
            it.fd.sync()
        }
        if (!temporaryFile.renameTo(file)) throw IOException("cannot rename ${temporaryFile.name} to ${file.name}")
    } finally {
        temporaryFile.delete()
    }
}
