package org.hstsdk

import android.bluetooth.BluetoothDevice
import org.junit.Assert.assertEquals
import org.junit.Test
import android.bluetooth.le.ScanResult as BleResult
import android.net.wifi.ScanResult as WifiResult

class ScanResultsTest {
    private val graph = StubGraph()
    private val localizer = graph.createLocalizer()

    private fun assertGraphInputs(vararg rssi: Int, unknownCount: Int) =
        assertEquals(rssi.map { it.toFloat() } to unknownCount, graph.forwardInputs.single())

    @Test fun excludesOptedOutAndStaleWifiResults() {
        localizer.estimate(
            listOf(
                WifiResult(MAC_ADDRESS.uppercase(), -70, ageMillis = 60_000),
                WifiResult(MAC_ADDRESS, -40, ageMillis = 60_001 + MAX_AGE_MILLIS),
                WifiResult(MAC_ADDRESS, -30, "Home_nomap", ageMillis = 60_000),
                WifiResult("ff:00:00:00:00:01", -50, "Home_NoMap ", ageMillis = 60_000),
                WifiResult("ff:00:00:00:00:02", -50, "_nomap is not a suffix", ageMillis = 60_000 + MAX_AGE_MILLIS),
                WifiResult("ff:00:00:00:00:03", -50, null, ageMillis = 60_000),
                WifiResult(null, -50),
            ),
        )
        assertGraphInputs(-70, -127, -127, -127, unknownCount = 2)
    }

    @Test fun parsesOnlyIBeaconFrames() {
        localizer.estimate(
            listOf(
                createBeaconResult(42, -80),
                createBeaconResult(42, -65),
                createBeaconResult(42, 127),
                createBleResult("0215" + "0000000000004000800000000000000a" + "0000ffff", -90),
                createBeaconResult(43, -50),
                createBleResult("0215${UUID_HEX}000100", -40),
                createBleResult("1005${UUID_HEX}0001002ac5", -40),
                createBleResult("0215${UUID_HEX}0001002ac5", -40, companyId = 0x0006),
                createBleResult("", -40),
                BleResult(null, -40),
            ),
        )
        assertGraphInputs(-127, -65, -90, -127, unknownCount = 1)
    }

    @Test fun includesBleDeviceWithKnownAddress() {
        localizer.estimate(listOf(BleResult(null, -55, BluetoothDevice(MAC_ADDRESS.uppercase()))))
        assertGraphInputs(-55, -127, -127, -127, unknownCount = 0)
    }

    @Test fun mergesWifiAndBleResultsIntoOneScan() {
        localizer.estimate(listOf(WifiResult(MAC_ADDRESS, -70)), listOf(createBeaconResult(42, -65)))
        assertGraphInputs(-70, -65, -127, -127, unknownCount = 0)
    }
}
