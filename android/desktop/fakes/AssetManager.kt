package android.content.res

import java.io.File
import java.io.FileNotFoundException
import java.io.InputStream

class AssetManager(private val directories: List<File> = System.getProperty("assets").split(':').map(::File)) {
    fun open(name: String): InputStream =
        directories.map { File(it, name) }.find { it.isFile }?.inputStream() ?: throw FileNotFoundException(name)
}
