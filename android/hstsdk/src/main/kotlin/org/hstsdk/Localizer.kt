package org.hstsdk

import android.content.Context
import java.io.Closeable
import java.io.File
import kotlin.math.roundToInt
import android.bluetooth.le.ScanResult as BleResult
import android.net.wifi.ScanResult as WifiResult

private const val OOD_SCORE_INDEX = 5

/** Estimates the building, floor and position of a single scan. Thread-safe. */
public class Localizer internal constructor(
    private val manifest: ModelManifest,
    graph: Graph,
    private val detectOutside: Boolean,
) : Closeable {
    /** The normalized ids of the model's transmitters, in input order. */
    public val transmitters: List<String> get() = manifest.transmitters.toList()

    private val columnIndexById = manifest.transmitters.withIndex().associate { (index, id) -> id to index }

    // ExecuTorch's own lock is insufficient: the next call can overwrite an output before it is copied,
    // and closing the module during a call throws.
    private val lock = Any()

    @Volatile private var graph: Graph? = graph

    /** Localizes [scan], which maps transmitter ids to RSSI in dBm. */
    public fun estimate(scan: Map<String, Number?>): Estimate = localizeScan(scan.toList())

    /** Localizes a [scan] from a [SignalScanner]. */
    public fun estimate(scan: Scan): Estimate = estimate(scan.readings)

    /** Localizes the scan results [wifi]. Equivalent to `estimate(wifi, emptyList())`. */
    @JvmName("estimateWifi")
    public fun estimate(wifi: List<WifiResult>): Estimate = estimate(wifi, emptyList())

    /** Localizes the scan results [ble]. Equivalent to `estimate(emptyList(), ble)`. */
    @JvmName("estimateBle")
    public fun estimate(ble: List<BleResult>): Estimate = estimate(emptyList(), ble)

    /** Localizes [wifi] and [ble] as one scan, without `_nomap` networks, stale results and unknown non-iBeacons. */
    public fun estimate(wifi: List<WifiResult>, ble: List<BleResult>): Estimate = localizeScan(mergeResults(wifi, ble))

    /** Creates a tracker for one device's trajectory. Throws [ModelException] if the export has no tracker graph. */
    @Throws(ModelException::class)
    public fun tracker(): Tracker {
        if (manifest.trackerStateSize == 0) {
            throw ModelException(ModelException.Reason.RUNTIME, "the model has no tracker graph; export it again")
        }
        return Tracker(this, manifest.trackerStateSize)
    }

    /** Releases the model once a running call returns. Idempotent. Later estimates throw [IllegalStateException]. */
    override fun close(): Unit = synchronized(lock) {
        graph?.close()
        graph = null
    }

    internal fun mergeResults(wifi: List<WifiResult>, ble: List<BleResult>): List<Pair<String?, Number?>> {
        val knownAddresses = ble.mapNotNull { it.toAddressReading() }.filter { it.id in columnIndexById }
        val readings = wifi.mapNotNull { it.toReading() } + ble.mapNotNull { it.toBeaconReading() } + knownAddresses
        return readings.dropStale(readings.maxOfOrNull { it.timestampMillis } ?: 0).map { it.id to it.rssi }
    }

    /** Calls [runGraph] with the RSSI row and the unknown count, but only if [scan] has a known transmitter. */
    internal fun localizeScan(
        scan: List<Pair<String?, Number?>>,
        runGraph: Graph.(FloatArray, Int) -> FloatArray = Graph::forward,
    ): Estimate {
        requireGraph()
        val readings = normalizeScan(scan) { it in columnIndexById }
        val rssiRow = FloatArray(manifest.transmitters.size) { MISSING_RSSI_DBM }
        var unknownCount = 0
        for ((id, rssi) in readings) {
            val columnIndex = columnIndexById[id]
            if (columnIndex == null) unknownCount++ else rssiRow[columnIndex] = rssi.toFloat()
        }
        if (readings.isEmpty()) return Estimate.Empty
        if (unknownCount == readings.size) return Estimate.Outside
        return decodeOutput(synchronized(lock) { requireGraph().runGraph(rssiRow, unknownCount) })
    }

    private fun requireGraph(): Graph = checkNotNull(graph) { "this Localizer is closed" }

    private fun decodeOutput(output: FloatArray): Estimate {
        val (floorIndex, offsetX, offsetY, accuracy, floorConfidence) = output.map { it.toDouble() }
        val oodScore = output[OOD_SCORE_INDEX].toDouble()
        if (detectOutside && oodScore > manifest.oodThreshold) return Estimate.Outside
        val (building, floor, level) = manifest.floors[floorIndex.roundToInt()]
        val (x, y) = manifest.origin.zip(listOf(offsetX, offsetY), Double::plus)
        val (latitude, longitude) = manifest.georeference?.toDegrees(offsetX, offsetY) ?: Pair(null, null)
        return Estimate.Ok(Position(building, floor, level, x, y, latitude, longitude, accuracy, floorConfidence))
    }

    public companion object {
        /** Loads the .pte [file]. If [detectOutside] is false, every scan with a known transmitter gets a position. */
        @JvmStatic
        @JvmOverloads
        @Throws(ModelException::class)
        public fun fromFile(file: File, detectOutside: Boolean = true): Localizer {
            val manifest = readVerifiedManifest(readModelBytes(file.path) { file.readBytes() }, file.path)
            return Localizer(manifest, ExecuTorchGraph.load(file, manifest, file.path), detectOutside)
        }

        /** Loads the .pte asset [name] through a copy in the code cache of [context]. Otherwise like [fromFile]. */
        @JvmStatic
        @JvmOverloads
        @Throws(ModelException::class)
        public fun fromAsset(context: Context, name: String, detectOutside: Boolean = true): Localizer {
            val content = readModelBytes(name) { context.assets.open(name).use { it.readBytes() } }
            val manifest = readVerifiedManifest(content, name)
            val cacheFile = cacheAsset(context, name, content)
            return Localizer(manifest, ExecuTorchGraph.load(cacheFile, manifest, name), detectOutside)
        }
    }
}
