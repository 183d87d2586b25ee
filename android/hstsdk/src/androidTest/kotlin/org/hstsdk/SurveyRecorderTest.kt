package org.hstsdk

import org.junit.Assert.assertEquals
import org.junit.Assert.assertFalse
import org.junit.Assert.assertThrows
import org.junit.Assert.assertTrue
import org.junit.Test
import java.io.File
import java.io.IOException
import java.util.Locale

class SurveyRecorderTest {
    private val scan = mapOf("a" to -70, "b" to -50)

    private fun createRecorder(file: File = createTestFile()) =
        SurveyRecorder(file, "Phone").apply { place = SurveyPlace("Café \"Nord\", 3", "1", 1.5, 2.0) }

    /** `make test-android` then reads the recorded file in Python and trains a model on it. */
    @Test fun recordsCampusInDecimalCommaLocale() {
        val file = System.getProperty("recording")?.let(::File) ?: createTestFile()
        val cases = loadCases("estimates.json")
        val originalLocale = Locale.getDefault()
        try {
            Locale.setDefault(Locale.GERMANY)
            assertEquals("1,5", "%.1f".format(1.5))
            for (case in cases) {
                val recorder = SurveyRecorder(file).apply { place = case.getJSONObject("place").toSurveyPlace() }
                assertTrue(recorder.record(case.getScan()))
            }
        } finally {
            Locale.setDefault(originalLocale)
        }
        assertEquals(1 + cases.sumOf { it.getScan().size }, file.readLines().size)
    }

    @Test fun recordsOnlyValidReadingsWhilePlaceIsSet() {
        val recorder = createRecorder()
        val invalidScan = mapOf("a" to 0, "02:00:00:00:00:00" to -40, "b" to Double.NaN, "c" to null, "d\ne" to -40)
        assertFalse(recorder.record(invalidScan))
        assertTrue(recorder.record(mapOf("a:b:c:1:2:3" to -70, "0A0B0C010203" to -60, "=A" to -50)))
        recorder.place = null
        assertFalse(recorder.record(scan))
        val rowSuffixes = recorder.file.readRowsWithoutScanIdAndTimestamp().map { it.substringAfter("1.5,2,") }
        assertEquals(listOf("'=a,-50,Phone", "0a:0b:0c:01:02:03,-60,Phone"), rowSuffixes)
    }

    @Test fun truncationAtAnyOffsetLosesOnlyTheIncompleteScan() {
        val intactFile = createRecorder().apply { repeat(2) { record(scan) } }.file
        val expectedRows = intactFile.readRowsWithoutScanIdAndTimestamp()
        val intactBytes = intactFile.readBytes()
        for (size in 0..intactBytes.size) {
            // After a power failure, the unwritten end of a file can read as zeros.
            for (zeroCount in listOf(0, 30)) {
                val truncatedBytes = intactBytes.copyOf(size).copyOf(size + zeroCount)
                val repairedFile = createRecorder(createTestFile(truncatedBytes)).apply { record(scan) }.file
                val actualRows = repairedFile.readRowsWithoutScanIdAndTimestamp()
                val preservedRows = actualRows.dropLast(2)
                assertEquals(intactFile.readLines()[0], repairedFile.readLines()[0])
                assertEquals(expectedRows.take(2), actualRows.takeLast(2))
                assertTrue(preservedRows.size >= truncatedBytes.count { it == '\n'.code.toByte() } - 1)
                for ((index, row) in preservedRows.withIndex()) {
                    val expected = expectedRows[index]
                    assertTrue(row, expected.startsWith(row) && row.length >= expected.length - "Phone".length)
                }
                repairedFile.delete()
            }
        }
    }

    @Test fun appendsToSurveyWithBomAndCrlf() {
        val file = createRecorder().apply { record(scan) }.file
        val rows = file.readRowsWithoutScanIdAndTimestamp()
        file.writeText("\uFEFF" + file.readLines().joinToString("\r\n"))
        createRecorder(file).record(scan)
        assertEquals(rows + rows, file.readRowsWithoutScanIdAndTimestamp())
    }

    @Test fun rejectsOtherFormatWithoutModifyingTheFile() {
        for (content in listOf("x,y,ap1\n0,0,-50", "scans", "\u0000".repeat(100) + "binary")) {
            val file = createTestFile(content.toByteArray())
            assertThrows(IOException::class.java) { createRecorder(file).record(scan) }
            assertEquals(content, file.readText())
        }
    }
}
