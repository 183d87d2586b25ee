package org.hstsdk

import java.io.IOException

/** A model cannot be loaded or used. The message names the file and the cause, and [reason] classifies it. */
public class ModelException internal constructor(
    public val reason: Reason,
    message: String,
    cause: Throwable? = null,
) : IOException(message, cause) {
    /** The category of a [ModelException]. */
    public enum class Reason {
        /** The file or asset does not exist, or the app has no permission to open it. */
        MISSING,

        /** Reading the file or copying the asset failed. */
        STORAGE,

        /** The file has another format, was exported for another target, or is truncated before its manifest. */
        NOT_A_MODEL,

        /** The file is empty or truncated, or was modified after the export. */
        DAMAGED,

        /** The model's format version is newer than this library supports. */
        NEWER_VERSION,

        /** ExecuTorch rejects the model or does not support this ABI, or the model has no tracker graph. */
        RUNTIME,
    }
}
