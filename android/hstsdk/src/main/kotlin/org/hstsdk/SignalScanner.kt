package org.hstsdk

import android.Manifest.permission.ACCESS_COARSE_LOCATION
import android.Manifest.permission.ACCESS_FINE_LOCATION
import android.content.Context
import android.os.Handler
import android.os.Looper
import android.os.SystemClock
import android.provider.Settings.Secure

/** Delivers live Wi-Fi and iBeacon scans. Call it on the main thread; its listeners also run there. */
public class SignalScanner private constructor(context: Context, radios: Set<Radio>, beaconUuids: Set<String>?) {
    /** A type of transmitter to scan for. */
    public enum class Radio { WIFI, BEACONS }

    public fun interface ScanListener {
        /** Called once for each [scan]. */
        public fun onScan(scan: Scan)
    }

    public fun interface ProblemListener {
        /** Called whenever the set of [problems] changes. It is empty once all are resolved. */
        public fun onProblems(problems: Set<ScanProblem>)
    }

    /** Creates a scanner for surveys, which reports every transmitter that [radios] detect. */
    @JvmOverloads
    public constructor(context: Context, radios: Set<Radio> = Radio.entries.toSet()) : this(context, radios, null)

    /** Creates a scanner for localization, restricted to the radios and beacon UUIDs of the model of [localizer]. */
    public constructor(context: Context, localizer: Localizer) :
        this(context, selectRadios(localizer), localizer.transmitters.mapNotNull(::parseBeaconUuid).toSet())

    private val context = context.applicationContext ?: context
    private val wifi = if (Radio.WIFI in radios) WifiSource(this.context) { pollSources(hasWifiScan = true) } else null
    private val beacons = if (Radio.BEACONS in radios) BeaconSource(this.context, beaconUuids) else null
    private val sources = listOfNotNull(wifi, beacons)
    private val handler = Handler(Looper.getMainLooper())
    private val pollTask = Runnable { pollSources() }
    private var subscription: Subscription? = null

    private class Subscription(val problemListener: ProblemListener, val scanListener: ScanListener) {
        var reportedProblems = emptySet<ScanProblem>()
    }

    /** The runtime permissions to request at this API level. Android 12 and later deny fine location without coarse. */
    public val permissions: Array<String>
        get() = arrayOf(ACCESS_FINE_LOCATION, ACCESS_COARSE_LOCATION) +
            if (beacons != null) BeaconSource.permissions else emptyList()

    /** Calls [onScan] for each Wi-Fi scan, or once per second without Wi-Fi, and [onProblems] when problems change. */
    public fun start(onProblems: ProblemListener, onScan: ScanListener) {
        stop()
        subscription = Subscription(onProblems, onScan)
        handler.post(pollTask)
    }

    /** Stops scanning and releases the listeners. Idempotent. */
    public fun stop() {
        check(Looper.myLooper() == Looper.getMainLooper()) { "SignalScanner must be called on the main thread" }
        subscription = null
        handler.removeCallbacks(pollTask)
        sources.forEach { it.stopScanning() }
    }

    private fun pollSources(hasWifiScan: Boolean = false) {
        val subscription = subscription ?: return
        handler.removeCallbacks(pollTask)
        handler.postDelayed(pollTask, POLL_INTERVAL_MILLIS)

        val nowMillis = SystemClock.elapsedRealtime()
        val globalProblems = detectGlobalProblems()
        val problemBySource = sources.associateWith { it.detectProblem(nowMillis) }
        val activeSources = sources.filter { globalProblems.isEmpty() && problemBySource[it] == null }
        sources.forEach { if (it in activeSources) it.ensureScanning(nowMillis) else it.stopScanning() }
        // A model trained with Wi-Fi is inaccurate on beacons alone, so beacons are delivered with the next Wi-Fi scan.
        val isScanDue =
            if (wifi != null) hasWifiScan && wifi in activeSources else beacons?.hasStartedBefore(nowMillis) == true
        val scan = if (isScanDue) Scan(activeSources.flatMap { it.getReadings(nowMillis) }) else null

        val problems = globalProblems + problemBySource.values.filterNotNull()
        if (problems != subscription.reportedProblems) {
            subscription.reportedProblems = problems
            subscription.problemListener.onProblems(problems)
        }
        if (scan != null && this.subscription === subscription) subscription.scanListener.onScan(scan)
    }

    private fun detectGlobalProblems(): Set<ScanProblem> = setOfNotNull(
        ScanProblem.NO_LIVE_INPUT.takeIf { sources.isEmpty() },
        ScanProblem.LOCATION_PERMISSION_MISSING.takeUnless { context.hasPermission(ACCESS_FINE_LOCATION) },
        ScanProblem.LOCATION_OFF.takeUnless { isLocationEnabled() },
    )

    @Suppress("DEPRECATION") // The replacement for LOCATION_MODE requires API 28.
    private fun isLocationEnabled(): Boolean =
        Secure.getInt(context.contentResolver, Secure.LOCATION_MODE, Secure.LOCATION_MODE_OFF) !=
            Secure.LOCATION_MODE_OFF
}

private const val POLL_INTERVAL_MILLIS = 1_000L

private fun selectRadios(localizer: Localizer): Set<SignalScanner.Radio> = setOfNotNull(
    SignalScanner.Radio.WIFI.takeIf { localizer.transmitters.any(::isMacAddress) },
    SignalScanner.Radio.BEACONS.takeIf { localizer.transmitters.any { parseBeaconUuid(it) != null } },
)
