package org.hstsdk

/** One scan from a [SignalScanner]. */
public class Scan internal constructor(sourceReadings: List<Reading>) {
    /** RSSI in dBm by normalized transmitter id. */
    public val readings: Map<String, Double> = normalizeScan(sourceReadings.map { it.id to it.rssi }) { true }

    /** The timestamp of the oldest reading, in milliseconds since boot. */
    internal val startMillis: Long = sourceReadings.minOfOrNull { it.timestampMillis } ?: Long.MAX_VALUE
}
