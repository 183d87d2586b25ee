package android.bluetooth.le

import android.bluetooth.BluetoothDevice
import android.os.SystemClock

class ScanRecord(private val companyId: Int, private val data: ByteArray) {
    fun getManufacturerSpecificData(manufacturerId: Int): ByteArray? = data.takeIf { manufacturerId == companyId }
}

class ScanResult(
    val scanRecord: ScanRecord?,
    val rssi: Int,
    val device: BluetoothDevice = BluetoothDevice("5C:00:00:00:00:01"),
) {
    val timestampNanos = SystemClock.nowMillis * 1_000_000
}

abstract class ScanCallback {
    open fun onScanResult(callbackType: Int, result: ScanResult?) {}

    open fun onScanFailed(errorCode: Int) {}
}

class ScanFilter(val predicate: (ScanResult) -> Boolean) {
    class Builder {
        private var predicate = { _: ScanResult -> true }

        fun setManufacturerData(companyId: Int, prefix: ByteArray): Builder = apply {
            predicate =
                { it.scanRecord?.getManufacturerSpecificData(companyId)?.take(prefix.size) == prefix.toList() }
        }

        fun build() = ScanFilter(predicate)
    }
}

class ScanSettings {
    class Builder {
        fun setScanMode(mode: Int): Builder = this

        fun build() = ScanSettings()
    }
}

class BluetoothLeScanner {
    val activeScans = HashMap<ScanCallback, List<ScanFilter>>()
    val startTimesMillis = ArrayList<Long>()

    fun startScan(filters: List<ScanFilter>, settings: ScanSettings, callback: ScanCallback) {
        check(activeScans.put(callback, filters) == null) { "a scan with this callback is already active" }
        startTimesMillis.add(SystemClock.nowMillis)
    }

    fun stopScan(callback: ScanCallback) {
        activeScans.remove(callback)
    }

    fun deliverResults(vararg results: ScanResult) {
        for ((callback, filters) in activeScans) {
            results.filter { result -> filters.any { it.predicate(result) } }.forEach { callback.onScanResult(1, it) }
        }
    }
}
