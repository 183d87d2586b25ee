package org.hstsdk

import android.os.Build
import android.os.SystemClock
import java.io.File
import java.io.IOException
import java.util.UUID

/** Appends scans to the CSV [file] for `hstsdk train`, with the device model `device`. Each scan is synced to disk. */
public class SurveyRecorder
@JvmOverloads
constructor(
    public val file: File,
    device: String = "${Build.MANUFACTURER} ${Build.MODEL}",
) {
    // The last cell never needs quotes, so a row that a crash truncates in this cell remains valid.
    private val deviceCell = device.replace(Regex("[^A-Za-z0-9.]+"), " ").trim()
    private var placeChangeMillis = 0L

    /** The ground-truth position of the next scans. Set it at each survey point, and to null before moving. */
    @get:Synchronized
    @set:Synchronized
    public var place: SurveyPlace? = null
        set(value) {
            if (value != field) placeChangeMillis = SystemClock.elapsedRealtime()
            field = value
        }

    /** Like the map overload, but also skips a [scan] that started before [place] was set. */
    @Synchronized
    @Throws(IOException::class)
    public fun record(scan: Scan): Boolean = scan.startMillis >= placeChangeMillis && record(scan.readings)

    /** Appends [scan] (RSSI in dBm by transmitter id). Returns false if it has no valid reading or [place] is null. */
    @Synchronized
    @Throws(IOException::class)
    public fun record(scan: Map<String, Number?>): Boolean {
        val (building, floor, x, y) = place ?: return false
        // Sort by descending RSSI, so that a scan truncated between rows keeps its most informative readings.
        val readings = normalizeScan(scan.toList()).toList()
            .filter { (id, rssi) -> rssi <= -1 && id.none { it.isISOControl() } }
            .sortedByDescending { (_, rssi) -> rssi }
        if (readings.isEmpty()) return false
        // The prefix prevents spreadsheets from parsing the id as a number.
        val scanId = "s" + UUID.randomUUID().toString().takeLast(12)
        val positionCells = "${formatCell(building)},${formatCell(floor)},${formatCell(x)},${formatCell(y)}"
        val rowPrefix = "$scanId,${System.currentTimeMillis()},$positionCells"
        appendRows(file, readings.map { (id, rssi) -> "$rowPrefix,${formatCell(id)},${formatCell(rssi)},$deviceCell" })
        return true
    }
}

private val formulaPrefixRegex = Regex("^'*[-=+@]")
private val numberRegex = Regex("""-?[0-9]+(\.[0-9]+)?""")

private fun formatCell(text: String): String {
    val value = text.trim()
    val cell = if (formulaPrefixRegex.containsMatchIn(value) && !numberRegex.matches(value)) "'$value" else value
    return if (cell.any { it in ",;\"" }) "\"${cell.replace("\"", "\"\"")}\"" else cell
}

/** Formats [value] with a decimal point in every locale. */
private fun formatCell(value: Double): String = value.toBigDecimal().toPlainString().removeSuffix(".0")
