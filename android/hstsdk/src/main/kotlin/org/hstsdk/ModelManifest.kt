package org.hstsdk

import org.json.JSONArray
import org.json.JSONObject

/** The metadata for encoding a graph's inputs and decoding its outputs. docs/model-format.md specifies the keys. */
internal class ModelManifest(json: JSONObject) {
    data class Floor(val building: String, val label: String, val level: Double)

    /** Holds the coefficients of quadratic polynomials that map an offset from the origin to WGS 84 degrees. */
    class Georeference(json: JSONObject) {
        private val coefficients = listOf("latitude", "longitude").map { json.getDoubles(it) }

        fun toDegrees(x: Double, y: Double): Pair<Double, Double> {
            val monomials = listOf(1.0, x, y, x * x, x * y, y * y)
            val (latitude, longitude) = coefficients.map { it.zip(monomials, Double::times).sum() }
            return latitude to (longitude + 180).mod(360.0) - 180
        }
    }

    val transmitters: List<String> = json.getList("transmitters") { getString(it) }
    val floors: List<Floor> = json.getList("floors") { getJSONObject(it) }
        .map { Floor(it.getString("building"), it.getString("label"), it.getDouble("level")) }
    val origin: List<Double> = json.getDoubles("origin")
    val georeference: Georeference? = json.optJSONObject("georeference")?.let(::Georeference)
    val oodThreshold: Double = json.getDouble("outside_threshold")

    /** The number of floats in the tracker state. 0 if the export has no tracker graph. */
    val trackerStateSize: Int = json.optInt("tracker_state")
}

private fun <T> JSONObject.getList(key: String, getElement: JSONArray.(Int) -> T): List<T> =
    getJSONArray(key).run { List(length()) { getElement(it) } }

private fun JSONObject.getDoubles(key: String): List<Double> = getList(key) { getDouble(it) }
