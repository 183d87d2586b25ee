package org.hstsdk

import java.io.File
import java.io.IOException
import java.io.RandomAccessFile

private const val HEADER = "scan,timestamp,building,floor,x,y,id,rssi,device"
private const val NEWLINE = '\n'.code

/** Appends [rows] to the survey [file]. Neither a crash nor a full disk corrupts the existing rows. */
@Synchronized // Multiple recorders may share a file.
internal fun appendRows(file: File, rows: List<String>) {
    file.parentFile?.mkdirs()
    RandomAccessFile(file, "rw").use { survey ->
        if (!survey.startsWithHeader()) throw IOException("$file: expected the header $HEADER; the file is unchanged")
        survey.repairLastLine()
        val endOffset = survey.length()
        val lines = if (endOffset == 0L) listOf(HEADER) + rows else rows
        try {
            survey.seek(endOffset)
            survey.write(lines.joinToString("") { "$it\n" }.toByteArray())
            survey.fd.sync()
        } catch (cause: IOException) {
            survey.setLength(endOffset)
            throw IOException("$file: cannot append the scan (${cause.message})", cause)
        }
    }
}

/** Also accepts a header that a crash truncated or zero-padded, and the BOM and CRLF that spreadsheets write. */
private fun RandomAccessFile.startsWithHeader(): Boolean {
    val prefix = readText(0, minOf(length(), HEADER.length + 8L)).removePrefix("\uFEFF")
    if (prefix.startsWith("$HEADER\n") || prefix.startsWith("$HEADER\r\n")) return true
    return (prefix.commonPrefixWith(HEADER).length until length()).all { readByteAt(it) == 0 }
}

/** Terminates an unterminated last line if it is a complete row, and removes it if it is truncated. */
private fun RandomAccessFile.repairLastLine() {
    var lineOffset = length()
    while (lineOffset > 0 && readByteAt(lineOffset - 1) != NEWLINE) lineOffset--
    val line = readText(lineOffset, length())
    val unquotedText = line.split('"').filterIndexed { index, _ -> index % 2 == 0 }.joinToString("")
    val hasAllCells = unquotedText.count { it == ',' } >= HEADER.count { it == ',' }
    if (lineOffset > 0 && '\u0000' !in line && hasAllCells) write(NEWLINE) else setLength(lineOffset)
}

private fun RandomAccessFile.readByteAt(offset: Long): Int {
    seek(offset)
    return read()
}

private fun RandomAccessFile.readText(startOffset: Long, endOffset: Long): String {
    seek(startOffset)
    return ByteArray((endOffset - startOffset).toInt()).also(::readFully).decodeToString()
}
