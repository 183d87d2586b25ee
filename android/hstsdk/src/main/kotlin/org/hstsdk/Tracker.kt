package org.hstsdk

import android.os.SystemClock
import kotlin.math.abs
import android.bluetooth.le.ScanResult as BleResult
import android.net.wifi.ScanResult as WifiResult

private const val MAX_TIME_DELTA_SECONDS = 1e9

/** Filters position and floor along one trajectory. The filter is in the model's graph; this class holds its state. */
public class Tracker internal constructor(private val localizer: Localizer, stateSize: Int) {
    private var state = FloatArray(stateSize)
    private var lastUpdateSeconds = 0.0

    /** Filters [scan] (RSSI in dBm by id), taken at [seconds] on any one clock. A rejected scan changes no state. */
    @JvmOverloads
    public fun update(scan: Map<String, Number?>, seconds: Double = getElapsedSeconds()): Estimate =
        trackScan(scan.toList(), seconds)

    /** Filters a [scan] from a [SignalScanner], taken at [seconds]. */
    @JvmOverloads
    public fun update(scan: Scan, seconds: Double = getElapsedSeconds()): Estimate = update(scan.readings, seconds)

    /** Filters [wifi] and [ble] as one scan, taken at [seconds]. Excludes the same results as [Localizer.estimate]. */
    @JvmOverloads
    public fun update(wifi: List<WifiResult>, ble: List<BleResult>, seconds: Double = getElapsedSeconds()): Estimate =
        trackScan(localizer.mergeResults(wifi, ble), seconds)

    /** Clears the state, so that the next scan starts a new trajectory. */
    @Synchronized
    public fun reset() {
        state = FloatArray(state.size)
        lastUpdateSeconds = 0.0
    }

    @Synchronized
    private fun trackScan(scan: List<Pair<String?, Number?>>, seconds: Double): Estimate {
        require(seconds.isFinite()) { "seconds: found $seconds, expected a finite number" }
        val timeDeltaSeconds = minOf(abs(seconds - lastUpdateSeconds), MAX_TIME_DELTA_SECONDS).toFloat()
        var nextState = state
        val estimate = localizer.localizeScan(scan) { rssi, unknownCount ->
            track(rssi, unknownCount, state, timeDeltaSeconds).also { nextState = it }
        }
        if (estimate is Estimate.Ok) {
            state = nextState
            lastUpdateSeconds = seconds
        }
        return estimate
    }

    // Unlike uptimeMillis(), elapsedRealtime() includes deep sleep.
    private fun getElapsedSeconds(): Double = SystemClock.elapsedRealtime() / 1000.0
}
