// Validates a .pte before ExecuTorch loads it, because a corrupt file causes a crash or incorrect positions there.

package org.hstsdk

import org.hstsdk.ModelException.Reason
import org.json.JSONException
import org.json.JSONObject
import java.io.FileNotFoundException
import java.io.IOException
import java.security.MessageDigest

private const val FORMAT_VERSION = 1
private val manifestHeaderRegex =
    Regex("""\{"format": ?"hstsdk", ?"format_version": ?([0-9]{1,9})(?:,"sha256":"([0-9a-f]{64})")?""")

internal fun readModelBytes(sourceName: String, readBytes: () -> ByteArray): ByteArray = try {
    readBytes()
} catch (cause: FileNotFoundException) {
    throw ModelException(Reason.MISSING, "$sourceName: model not found, or permission denied", cause)
} catch (cause: IOException) {
    throw ModelException(Reason.STORAGE, "$sourceName: cannot read the model (${cause.message})", cause)
}

/** Verifies the format version, checksum and file identifier of the .pte [content], and returns its manifest. */
internal fun readVerifiedManifest(content: ByteArray, sourceName: String): ModelManifest {
    fun fail(reason: Reason, message: String): Nothing = throw ModelException(reason, "$sourceName: $message")

    if (content.isEmpty()) fail(Reason.DAMAGED, "the file is empty")
    // Latin-1 decodes one character per byte, so match offsets equal file offsets.
    val text = String(content, Charsets.ISO_8859_1)
    val header = manifestHeaderRegex.find(text)
        ?: fail(Reason.NOT_A_MODEL, "no manifest found: the file is truncated or is not an hstsdk model")
    val (version, expected) = header.destructured
    if (version.toInt() > FORMAT_VERSION) {
        fail(Reason.NEWER_VERSION, "found format version $version, expected at most $FORMAT_VERSION; upgrade hstsdk")
    }
    // The checksum is computed with its own digits set to zero.
    val checksumEnd = header.range.last
    val zeroedContent = content.copyOf().apply { fill('0'.code.toByte(), checksumEnd - expected.length, checksumEnd) }
    val actual = computeSha256(zeroedContent)
    if (actual != expected) {
        val mismatch = "SHA-256 mismatch (expected ${expected.ifEmpty { "none" }}, found $actual)"
        fail(Reason.DAMAGED, "$mismatch: the file is truncated or corrupt; export it again")
    }
    if (!text.startsWith("ET", 4)) fail(Reason.NOT_A_MODEL, "not a .pte; export the model with --target android")
    return try {
        // JSONObject stops parsing at the manifest's closing brace.
        ModelManifest(JSONObject(content.decodeToString(header.range.first)))
    } catch (cause: JSONException) {
        fail(Reason.DAMAGED, "invalid manifest (${cause.message?.take(80)})")
    }
}

internal fun computeSha256(content: ByteArray): String =
    MessageDigest.getInstance("SHA-256").digest(content).joinToString("") { it.toUByte().toString(16).padStart(2, '0') }
