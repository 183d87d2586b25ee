package org.hstsdk

import android.content.Context
import android.content.pm.PackageManager

/** A source of readings that a [SignalScanner] polls on the main thread. Times are milliseconds since boot. */
internal interface RadioSource {
    fun detectProblem(nowMillis: Long): ScanProblem?

    /** Starts or restarts scanning if that is due. Called about once per second while [detectProblem] returns null. */
    fun ensureScanning(nowMillis: Long)

    fun stopScanning()

    /** Returns the readings for the next scan. Called directly after [ensureScanning]. */
    fun getReadings(nowMillis: Long): List<Reading>
}

internal fun Context.hasPermission(name: String) = checkSelfPermission(name) == PackageManager.PERMISSION_GRANTED
