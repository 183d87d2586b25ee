package android.bluetooth

import android.bluetooth.le.BluetoothLeScanner

class BluetoothManager {
    val adapter = BluetoothAdapter()
}

class BluetoothAdapter {
    val scanner = BluetoothLeScanner()
    val bluetoothLeScanner: BluetoothLeScanner? get() = scanner.takeIf { isEnabled }
    var isEnabled = true
        set(value) {
            field = value
            scanner.activeScans.clear()
        }
}

class BluetoothDevice(val address: String)
