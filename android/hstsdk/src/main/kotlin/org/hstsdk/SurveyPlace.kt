package org.hstsdk

import kotlin.math.abs

/**
 * A ground-truth position: a [building] name, a [floor] label, and [x] and [y] in metres. The constructor throws
 * [IllegalArgumentException] for values that `hstsdk train` would reject, before any scan is recorded with them.
 */
public data class SurveyPlace(val building: String, val floor: String, val x: Double, val y: Double) {
    init {
        require(building.isNotBlank() && building.none { it.isISOControl() }) {
            "building: found '$building', expected a non-blank name without control characters"
        }
        require(floorLabelRegex.matches(floor.trim(' ').lowercase())) {
            "floor: found '$floor', expected a label such as 2, -1, 0.5, G or B1"
        }
        require(abs(x) < 1e9 && abs(y) < 1e9) { "x, y: found $x, $y, expected metres between -1e9 and 1e9" }
    }
}

private val floorLabelRegex =
    Regex("""g|gf|ground|b[0-9]{1,2}f?|(f|l|floor|level)? ?[-+\u2212]?[0-9]{1,4}(\.[0-9]+)? ?f?""")
