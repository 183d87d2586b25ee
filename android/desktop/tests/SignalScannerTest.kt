package org.hstsdk

import android.content.Context
import android.net.wifi.ScanResult
import android.os.Build
import android.os.Looper.Companion.advanceTime
import android.os.Looper.Companion.messageQueue
import org.hstsdk.ScanProblem.BLUETOOTH_FAILED
import org.hstsdk.ScanProblem.BLUETOOTH_OFF
import org.hstsdk.ScanProblem.BLUETOOTH_PERMISSION_MISSING
import org.hstsdk.ScanProblem.LOCATION_OFF
import org.hstsdk.ScanProblem.LOCATION_PERMISSION_MISSING
import org.hstsdk.ScanProblem.NO_LIVE_INPUT
import org.hstsdk.ScanProblem.WIFI_OFF
import org.hstsdk.SignalScanner.Radio
import org.json.JSONArray
import org.junit.Assert.assertEquals
import org.junit.Assert.assertTrue
import org.junit.Before
import org.junit.Test

private const val FINE_LOCATION = "android.permission.ACCESS_FINE_LOCATION"
private const val COARSE_LOCATION = "android.permission.ACCESS_COARSE_LOCATION"
private const val BLUETOOTH_SCAN = "android.permission.BLUETOOTH_SCAN"

class SignalScannerTest {
    private val device = Context()
    private val ble = device.bluetooth.adapter.scanner
    private val scans = ArrayList<Map<String, Double>>()
    private val reportedProblems = ArrayList<Set<ScanProblem>>()

    private fun SignalScanner.startAndPoll() = apply {
        start({ reportedProblems.add(it) }, { scans.add(it.readings) })
        advanceTime(0)
    }

    private fun createScanner(vararg transmitterIds: String) =
        SignalScanner(device, StubGraph().createLocalizer { put("transmitters", JSONArray(transmitterIds.toList())) })

    private fun List<Long>.countMaxPerWindow(windowMillis: Long) =
        maxOf { startMillis -> count { it - startMillis in 0..windowMillis } }

    @Before fun resetSystemAndExpireRateLimits() {
        Build.VERSION.SDK_INT = 35
        messageQueue.clear()
        advanceTime(1_000_000)
    }

    @Test fun listsPermissionsPerApiLevel() {
        val locationPermissions = listOf(FINE_LOCATION, COARSE_LOCATION)
        val cases =
            mapOf(23 to locationPermissions, 30 to locationPermissions, 31 to locationPermissions + BLUETOOTH_SCAN)
        for ((apiLevel, expected) in cases) {
            Build.VERSION.SDK_INT = apiLevel
            assertEquals(expected, SignalScanner(device).permissions.toList())
            assertEquals(locationPermissions, createScanner(MAC_ADDRESS).permissions.toList())
        }
    }

    @Test fun reportsProblemsOnceAndRecovers() {
        device.deniedPermissions += listOf(FINE_LOCATION, BLUETOOTH_SCAN)
        device.contentResolver.secureSettings["location_mode"] = 0
        SignalScanner(device).startAndPoll()
        advanceTime(5_000)
        val expected = setOf(LOCATION_PERMISSION_MISSING, LOCATION_OFF, BLUETOOTH_PERMISSION_MISSING)
        assertEquals(listOf(expected), reportedProblems)
        assertTrue(scans.isEmpty() && device.wifi.requestTimesMillis.isEmpty() && ble.startTimesMillis.isEmpty())

        device.deniedPermissions.clear()
        device.contentResolver.secureSettings["location_mode"] = 3
        advanceTime(1_000)
        assertEquals(emptySet<ScanProblem>(), reportedProblems.last())
        assertEquals(1 to 1, device.wifi.requestTimesMillis.size to ble.activeScans.size)
    }

    @Test fun deliversWifiScansWhileBluetoothIsOff() {
        device.wifi.isWifiEnabled = false
        SignalScanner(device).startAndPoll()
        ble.deliverResults(createBeaconResult(1, -60))
        advanceTime(1_000)
        device.wifi.isScanAlwaysAvailable = true
        device.bluetooth.adapter.isEnabled = false
        advanceTime(1_000)
        device.wifi.finishScan(ScanResult(MAC_ADDRESS, -50))
        device.bluetooth.adapter.isEnabled = true
        advanceTime(1_000)
        assertEquals(listOf(setOf(WIFI_OFF), setOf(BLUETOOTH_OFF), emptySet()), reportedProblems)
        assertEquals(listOf(mapOf(MAC_ADDRESS to -50.0)), scans)
        assertEquals(1, ble.activeScans.size)
    }

    @Test fun reportsProblemsIfNoRadioIsUsable() {
        createScanner("wap001").startAndPoll()
        device.services.clear()
        SignalScanner(device).startAndPoll()
        assertEquals(listOf(setOf(NO_LIVE_INPUT), setOf(WIFI_OFF, BLUETOOTH_OFF)), reportedProblems)
    }

    @Test fun spacesRequestsEvenlyWithinQuotas() {
        val scanner = SignalScanner(device).startAndPoll()
        advanceTime(600_000)
        val intervalsMillis = device.wifi.requestTimesMillis.zipWithNext { previous, next -> next - previous }
        assertEquals(setOf(31_000L), intervalsMillis.toSet())
        scanner.stop()
        repeat(200) { SignalScanner(device).startAndPoll().also { advanceTime(1_500) }.stop() }
        assertEquals(4, device.wifi.requestTimesMillis.countMaxPerWindow(120_000))
        assertEquals(5, ble.startTimesMillis.countMaxPerWindow(30_000))
    }

    @Test fun requestsWifiScanEveryFourSecondsWithoutThrottling() {
        for ((apiLevel, isThrottleEnabled) in listOf(27 to true, 30 to false)) {
            Build.VERSION.SDK_INT = apiLevel
            device.wifi.isScanThrottleEnabled = isThrottleEnabled
            device.wifi.requestTimesMillis.clear()
            createScanner(MAC_ADDRESS).startAndPoll().also { advanceTime(39_000) }.stop()
            assertEquals(10, device.wifi.requestTimesMillis.size)
        }
    }

    @Test fun deliversEachWifiScanOnceWithoutStaleOrOptedOutResults() {
        createScanner(MAC_ADDRESS).startAndPoll()
        val staleResult = ScanResult("ff:00:00:00:00:01", -40, ageMillis = MAX_AGE_MILLIS + 1)
        device.wifi.finishScan(
            ScanResult(MAC_ADDRESS, -50, ageMillis = MAX_AGE_MILLIS),
            staleResult,
            ScanResult("ff:00:00:00:00:02", -40, "a_nomap"),
        )
        advanceTime(20_000)
        device.wifi.finishScan(ScanResult(MAC_ADDRESS, -51), isUpdated = false)
        device.wifi.finishScan(staleResult)
        assertEquals(listOf(mapOf(MAC_ADDRESS to -50.0), emptyMap()), scans)
        assertTrue(ble.startTimesMillis.isEmpty())
    }

    @Test fun averagesModelBeaconsOverSlidingWindow() {
        createScanner(formatBeaconId(1)).startAndPoll()
        ble.deliverResults(createBeaconResult(1, -60), createBeaconResult(1, -70), createBeaconResult(1, 127))
        ble.deliverResults(createBeaconResult(2, -80), createBeaconResult(1, -30, uuid = "1".repeat(32)))
        advanceTime(3_000)
        val expected = mapOf(formatBeaconId(1) to -65.0, formatBeaconId(2) to -80.0)
        assertEquals(listOf(expected, expected, emptyMap()), scans)
        assertTrue(device.wifi.requestTimesMillis.isEmpty())
    }

    @Test fun mergesBeaconsIntoWifiScans() {
        createScanner(MAC_ADDRESS, formatBeaconId(1)).startAndPoll()
        ble.deliverResults(createBeaconResult(1, -60), createBeaconResult(2, -60), createBeaconResult(3, -60))
        advanceTime(3_000)
        ble.deliverResults(createBeaconResult(1, -70))
        device.wifi.finishScan(ScanResult(MAC_ADDRESS, -50))
        advanceTime(3_000)
        assertEquals(listOf(mapOf(MAC_ADDRESS to -50.0, formatBeaconId(1) to -70.0)), scans)
    }

    @Test fun restartsLongRunningOrFailedBleScan() {
        SignalScanner(device, setOf(Radio.BEACONS)).startAndPoll()
        advanceTime(300_000)
        assertEquals(2, ble.startTimesMillis.size)
        ble.activeScans.keys.single().onScanFailed(3)
        advanceTime(11_000)
        assertEquals(listOf(setOf(BLUETOOTH_FAILED), emptySet()), reportedProblems)
        assertEquals(3 to 1, ble.startTimesMillis.size to ble.activeScans.size)
    }

    @Test fun stopFromListenerReleasesAllResources() {
        val scanner = SignalScanner(device)
        scanner.start({}) { scanner.stop() }
        advanceTime(0)
        device.wifi.finishScan(ScanResult(MAC_ADDRESS, -50))
        assertTrue(messageQueue.isEmpty() && device.receivers.isEmpty() && ble.activeScans.isEmpty())
    }

    @Test fun recorderSkipsScanStartedBeforePlaceWasSet() {
        val recorder = SurveyRecorder(createTestFile())
        val recordResults = ArrayList<Boolean>()
        createScanner(MAC_ADDRESS).start({}) { recordResults.add(recorder.record(it)) }
        recorder.place = SurveyPlace("A", "1", 0.0, 0.0)
        advanceTime(2_000)
        device.wifi.finishScan(ScanResult(MAC_ADDRESS, -50, ageMillis = 2_001))
        device.wifi.finishScan(ScanResult(MAC_ADDRESS, -50, ageMillis = 1_999))
        assertEquals(listOf(false, true), recordResults)
    }
}
