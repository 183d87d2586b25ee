package org.hstsdk

import android.annotation.SuppressLint
import android.bluetooth.BluetoothManager
import android.bluetooth.le.ScanCallback
import android.bluetooth.le.ScanFilter
import android.bluetooth.le.ScanResult
import android.bluetooth.le.ScanSettings
import android.content.Context
import android.os.Build
import android.os.SystemClock
import kotlin.math.round

/** Scans for iBeacons whose UUID is in [uuids], or for all iBeacons if [uuids] is null. */
@SuppressLint("MissingPermission") // detectProblem() and SignalScanner check the permissions.
internal class BeaconSource(private val context: Context, private val uuids: Set<String>?) : RadioSource {
    private val adapter = (context.getSystemService(Context.BLUETOOTH_SERVICE) as? BluetoothManager)?.adapter
    private val window = ArrayList<Reading>()
    private var startMillis: Long? = null
    private var nextRetryMillis = 0L

    private val callback = object : ScanCallback() {
        override fun onScanResult(callbackType: Int, result: ScanResult?) {
            val reading = result?.toBeaconReading() ?: return
            if (startMillis != null && (uuids == null || parseBeaconUuid(reading.id) in uuids)) window.add(reading)
        }

        override fun onScanFailed(errorCode: Int) {
            nextRetryMillis = SystemClock.elapsedRealtime() + RETRY_DELAY_MILLIS
        }
    }

    override fun detectProblem(nowMillis: Long): ScanProblem? = when {
        !permissions.all(context::hasPermission) -> ScanProblem.BLUETOOTH_PERMISSION_MISSING
        adapter?.isEnabled != true -> ScanProblem.BLUETOOTH_OFF
        nowMillis < nextRetryMillis -> ScanProblem.BLUETOOTH_FAILED
        else -> null
    }

    override fun ensureScanning(nowMillis: Long) {
        window.removeAll { nowMillis - it.timestampMillis > WINDOW_MILLIS }
        if (startMillis?.let { nowMillis - it < RESTART_INTERVAL_MILLIS } == true) return
        if (!rateLimiter.tryAcquire(nowMillis)) return
        stopBleScan()
        // Android suspends an unfiltered scan when the screen turns off.
        val filter = ScanFilter.Builder().setManufacturerData(APPLE_COMPANY_ID, iBeaconPrefix).build()
        val settings = ScanSettings.Builder().setScanMode(ScanSettings.SCAN_MODE_LOW_LATENCY).build()
        ignoreBluetoothOffError {
            adapter?.bluetoothLeScanner?.let {
                it.startScan(listOf(filter), settings, callback)
                startMillis = nowMillis
            }
        }
    }

    /** Returns whether scanning started before [nowMillis]. Only then does an empty window mean "no beacons". */
    fun hasStartedBefore(nowMillis: Long): Boolean = startMillis?.let { it < nowMillis } == true

    override fun stopScanning() {
        stopBleScan()
        window.clear()
    }

    /** Returns each beacon's mean RSSI, rounded to an integer as Core Location does on iOS. */
    override fun getReadings(nowMillis: Long): List<Reading> = window.groupBy { it.id }.map { (id, readings) ->
        Reading(id, round(readings.map { it.rssi }.average()), readings.minOf { it.timestampMillis })
    }

    private fun stopBleScan() {
        if (startMillis != null) ignoreBluetoothOffError { adapter?.bluetoothLeScanner?.stopScan(callback) }
        startMillis = null
    }

    private fun ignoreBluetoothOffError(block: () -> Unit) = try {
        block()
    } catch (ignored: IllegalStateException) {
        // The next call of detectProblem() returns BLUETOOTH_OFF.
    }

    companion object {
        /** The runtime permissions required in addition to location. A literal, to compile against API 23. */
        val permissions: List<String>
            get() = if (Build.VERSION.SDK_INT >= 31) listOf("android.permission.BLUETOOTH_SCAN") else emptyList()

        private const val WINDOW_MILLIS = 2_000L
        private const val RETRY_DELAY_MILLIS = 10_000L

        // Android downgrades a long-running scan, and ignores an app's sixth start in 30 s (AppScanStats in AOSP).
        private const val RESTART_INTERVAL_MILLIS = 240_000L
        private val rateLimiter = RateLimiter(maxEventCount = 5, windowMillis = 31_000)
    }
}
