package org.hstsdk

/** A condition that prevents a [SignalScanner] from using a radio. */
public enum class ScanProblem {
    /** `ACCESS_FINE_LOCATION` is not granted. Approximate location is insufficient. */
    LOCATION_PERMISSION_MISSING,

    /** `BLUETOOTH_SCAN` ("Nearby devices") is not granted. Beacon scans require it from Android 12. */
    BLUETOOTH_PERMISSION_MISSING,

    /** Location services are disabled. */
    LOCATION_OFF,

    /** Wi-Fi and "Wi-Fi scanning" are both disabled, or the device has no Wi-Fi. */
    WIFI_OFF,

    /** Bluetooth is disabled, or the device has no Bluetooth. */
    BLUETOOTH_OFF,

    /** Android failed to start the BLE scan. The scanner retries after 10 s. */
    BLUETOOTH_FAILED,

    /** The model's transmitter ids are neither MAC addresses nor iBeacon ids, so no radio can detect them. */
    NO_LIVE_INPUT,
}
