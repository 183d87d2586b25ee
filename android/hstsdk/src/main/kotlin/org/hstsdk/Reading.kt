package org.hstsdk

import java.nio.ByteBuffer
import java.util.UUID
import android.bluetooth.le.ScanResult as BleResult
import android.net.wifi.ScanResult as WifiResult

/** Older readings are stale: Android's scan results include access points that it cached at earlier positions. */
internal const val MAX_AGE_MILLIS = 5_000L

internal const val APPLE_COMPANY_ID = 0x004C
internal val iBeaconPrefix = byteArrayOf(0x02, 0x15)
private const val MIN_IBEACON_BYTES = 22

/** One measurement of the transmitter [id]. [rssi] is in dBm, and [timestampMillis] is the time since boot. */
internal class Reading(val id: String, val rssi: Double, val timestampMillis: Long)

internal fun List<Reading>.dropStale(nowMillis: Long) = filter { nowMillis - it.timestampMillis <= MAX_AGE_MILLIS }

/** Returns null if the SSID ends in `_nomap`, the suffix that opts a network out of location services. */
@Suppress("DEPRECATION") // The replacement for SSID requires API 33.
internal fun WifiResult.toReading(): Reading? {
    if (SSID.orEmpty().trimEnd().endsWith("_nomap", ignoreCase = true)) return null
    return createReading(BSSID, level, timestamp / 1_000)
}

/** Returns null unless the advertisement is an iBeacon frame: prefix, UUID, major and minor, all big-endian. */
internal fun BleResult.toBeaconReading(): Reading? {
    val data = scanRecord?.getManufacturerSpecificData(APPLE_COMPANY_ID) ?: return null
    if (data.size < MIN_IBEACON_BYTES || !data.copyOf(iBeaconPrefix.size).contentEquals(iBeaconPrefix)) return null
    val frame = ByteBuffer.wrap(data, iBeaconPrefix.size, data.size - iBeaconPrefix.size)
    val uuid = UUID(frame.getLong(), frame.getLong())
    val (major, minor) = List(2) { frame.getShort().toUShort() }
    return toReading("ibeacon:$uuid:$major:$minor")
}

internal fun BleResult.toAddressReading(): Reading? = toReading(device?.address)

private fun BleResult.toReading(rawId: String?): Reading? = createReading(rawId, rssi, timestampNanos / 1_000_000)

private fun createReading(rawId: String?, rssi: Int, timestampMillis: Long): Reading? =
    rawId?.let(::normalizeId)?.let { Reading(it, rssi.toDouble(), timestampMillis) }?.takeIf { isValidRssi(it.rssi) }
