package android.net.wifi

import android.content.Context
import android.content.Intent
import android.os.SystemClock

@Suppress("ktlint:standard:property-naming")
class ScanResult(
    @JvmField val BSSID: String?,
    @JvmField val level: Int,
    @JvmField val SSID: String? = "Guests",
    ageMillis: Long = 0,
) {
    @JvmField val timestamp = (SystemClock.nowMillis - ageMillis) * 1_000
}

class WifiManager(private val context: Context) {
    var isWifiEnabled = true
    var isScanAlwaysAvailable = false
    var isScanThrottleEnabled = true
    var scanResults = emptyList<ScanResult>()
    val requestTimesMillis = ArrayList<Long>()

    fun startScan(): Boolean = requestTimesMillis.add(SystemClock.nowMillis)

    fun finishScan(vararg results: ScanResult, isUpdated: Boolean = true) {
        scanResults = results.toList()
        context.sendBroadcast(Intent("android.net.wifi.SCAN_RESULTS", mapOf("resultsUpdated" to isUpdated)))
    }
}
