package android.provider

import android.content.ContentResolver

object Settings {
    object Secure {
        @JvmStatic
        fun getInt(resolver: ContentResolver, name: String, default: Int): Int =
            resolver.secureSettings[name] ?: default
    }
}
