package org.hstsdk

import android.annotation.SuppressLint
import android.content.BroadcastReceiver
import android.content.Context
import android.content.Intent
import android.content.IntentFilter
import android.net.wifi.WifiManager
import android.os.Build

@SuppressLint("MissingPermission") // SignalScanner checks the permissions.
internal class WifiSource(private val context: Context, private val onScanFinished: () -> Unit) : RadioSource {
    private val manager = context.getSystemService(Context.WIFI_SERVICE) as? WifiManager
    private var isRegistered = false
    private var nextRequestMillis = 0L

    // Also receives scans requested by the system and by other apps, which do not count against this app's quota.
    private val receiver = object : BroadcastReceiver() {
        override fun onReceive(context: Context?, intent: Intent?) {
            val hasNewResults = intent?.getBooleanExtra(WifiManager.EXTRA_RESULTS_UPDATED, true) == true
            if (isRegistered && hasNewResults) onScanFinished()
        }
    }

    @Suppress("DEPRECATION") // isScanAlwaysAvailable has no replacement.
    override fun detectProblem(nowMillis: Long): ScanProblem? =
        ScanProblem.WIFI_OFF.takeUnless { manager != null && (manager.isWifiEnabled || manager.isScanAlwaysAvailable) }

    @Suppress("DEPRECATION") // startScan has no replacement.
    override fun ensureScanning(nowMillis: Long) {
        if (!isRegistered) context.registerReceiver(receiver, IntentFilter(WifiManager.SCAN_RESULTS_AVAILABLE_ACTION))
        isRegistered = true
        if (nowMillis < nextRequestMillis) return
        val isThrottled = isThrottleEnabled()
        if (isThrottled && !rateLimiter.tryAcquire(nowMillis)) return
        nextRequestMillis = nowMillis + if (isThrottled) QUOTA_WINDOW_MILLIS / SCAN_QUOTA else MIN_INTERVAL_MILLIS
        manager?.startScan()
    }

    override fun stopScanning() {
        if (isRegistered) context.unregisterReceiver(receiver)
        isRegistered = false
        nextRequestMillis = 0
    }

    override fun getReadings(nowMillis: Long): List<Reading> = try {
        manager?.scanResults.orEmpty().mapNotNull { it.toReading() }.dropStale(nowMillis)
    } catch (ignored: SecurityException) {
        emptyList() // Location was disabled after the scanner checked it.
    }

    // From API 30, a developer option disables throttling. It is read by reflection, to compile against API 23.
    private fun isThrottleEnabled(): Boolean = when {
        Build.VERSION.SDK_INT < 28 -> false
        Build.VERSION.SDK_INT < 30 -> true
        else -> WifiManager::class.java.getMethod("isScanThrottleEnabled").invoke(manager) != false
    }

    private companion object {
        const val MIN_INTERVAL_MILLIS = 4_000L

        // The quota is 4 scans in 2 minutes per app (ScanRequestProxy in AOSP), so all scanners share the limiter.
        const val SCAN_QUOTA = 4
        const val QUOTA_WINDOW_MILLIS = 122_000L
        val rateLimiter = RateLimiter(SCAN_QUOTA, QUOTA_WINDOW_MILLIS)
    }
}
