package org.hstsdk

import android.bluetooth.le.ScanRecord
import android.bluetooth.le.ScanResult

const val MAC_ADDRESS = "0a:0b:0c:01:02:03"
const val UUID_HEX = "f7826da64fa24e988024bc5b71e0893e"

fun formatBeaconId(minor: Int) = "ibeacon:f7826da6-4fa2-4e98-8024-bc5b71e0893e:1:$minor"

fun createBleResult(payloadHex: String, rssi: Int, companyId: Int = 0x004C) =
    ScanResult(ScanRecord(companyId, payloadHex.chunked(2).map { it.toInt(16).toByte() }.toByteArray()), rssi)

fun createBeaconResult(minor: Int, rssi: Int, uuid: String = UUID_HEX) =
    createBleResult("0215${uuid}0001%04xc5".format(minor), rssi)
