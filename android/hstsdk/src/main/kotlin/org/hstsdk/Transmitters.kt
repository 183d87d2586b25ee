// Transmitter id normalization and RSSI validation. tests/vectors checks parity with Python and Swift.

package org.hstsdk

internal const val MISSING_RSSI_DBM = -127f

// Avoids [:-], which Android's ICU may parse as the start of a POSIX character class.
private val separatedMacRegex = Regex("[0-9a-f]{1,2}(?:(?::|-)[0-9a-f]{1,2}){5}")
private val unseparatedMacRegex = Regex("[0-9a-f]{12}")
private val beaconIdRegex =
    Regex("ibeacon:([0-9a-f]{8})" + "-?([0-9a-f]{4})".repeat(3) + "-?([0-9a-f]{12}):0*([0-9]+):0*([0-9]+)")

// Android reports these if the app has no permission to read the real address.
private val placeholderIds = setOf("", "00:00:00:00:00:00", "02:00:00:00:00:00")

/** Returns the normalized form of [rawId], or null if it is a placeholder. */
internal fun normalizeId(rawId: String): String? {
    val id = rawId.trim().lowercase()
    val normalizedId = when {
        unseparatedMacRegex.matches(id) -> id.chunked(2).joinToString(":")
        separatedMacRegex.matches(id) -> id.split(':', '-').joinToString(":") { it.padStart(2, '0') }
        beaconIdRegex.matches(id) -> beaconIdRegex.replace(id, "ibeacon:$1-$2-$3-$4-$5:$6:$7")
        else -> id
    }
    return normalizedId.takeUnless { it in placeholderIds }
}

internal fun isMacAddress(id: String): Boolean = separatedMacRegex.matches(id)

internal fun parseBeaconUuid(id: String): String? = if (beaconIdRegex.matches(id)) id.split(':')[1] else null

/** Returns the maximum valid RSSI per normalized id. Ids that satisfy [isNormalized] skip the slow regex matching. */
internal fun normalizeScan(
    scan: Iterable<Pair<String?, Number?>>,
    isNormalized: (String) -> Boolean = { false },
): Map<String, Double> {
    val maxRssiById = HashMap<String, Double>()
    for ((rawId, rawRssi) in scan) {
        val rssi = rawRssi?.toDouble() ?: continue
        if (rawId == null || !isValidRssi(rssi)) continue
        val id = if (isNormalized(rawId)) rawId else normalizeId(rawId) ?: continue
        maxRssiById[id] = maxOf(rssi, maxRssiById[id] ?: rssi)
    }
    return maxRssiById
}

internal fun isValidRssi(rssi: Double): Boolean = rssi > MISSING_RSSI_DBM && rssi < 0
