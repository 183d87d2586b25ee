// Prints the median latency of an estimate in milliseconds, for benchmarks/speed.py.
// Arguments: a .pte file and a JSON Lines file of scans.

package org.hstsdk

import org.json.JSONObject
import java.io.File
import kotlin.system.measureNanoTime

private const val ROUND_COUNT = 20

fun main(arguments: Array<String>) {
    val (modelFile, scanFile) = arguments.map(::File)
    val scans = scanFile.readLines().map(::JSONObject).map { scan ->
        scan.keys().asSequence().associate { "$it" to scan.getDouble("$it") }
    }
    Localizer.fromFile(modelFile).use { localizer ->
        // The first half of the rounds is JIT warm-up.
        val nanosByRound = List(ROUND_COUNT) { scans.map { measureNanoTime { localizer.estimate(it) } } }
        val sortedNanos = nanosByRound.drop(ROUND_COUNT / 2).flatten().sorted()
        println(sortedNanos[sortedNanos.size / 2] / 1e6)
    }
}
