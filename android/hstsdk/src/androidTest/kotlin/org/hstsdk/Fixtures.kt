package org.hstsdk

import android.content.Context
import androidx.test.platform.app.InstrumentationRegistry
import org.json.JSONArray
import org.json.JSONObject
import org.junit.Assert.assertEquals
import org.junit.Assert.assertTrue
import java.io.File

const val MODEL_ASSET = "campus.pte"

val context: Context get() = InstrumentationRegistry.getInstrumentation().targetContext

/** Android's kernels round int8 activations differently from the desktop's, which Python also uses. */
val isAndroidRuntime = System.getProperty("java.vm.name") == "Dalvik"

fun readAsset(name: String): ByteArray = context.assets.open(name).use { it.readBytes() }

fun loadCases(assetName: String): List<JSONObject> {
    val cases = JSONArray(readAsset(assetName).decodeToString())
    assertTrue(cases.length() > 0)
    return List(cases.length(), cases::getJSONObject)
}

fun createTestFile(content: ByteArray = ByteArray(0)): File =
    File.createTempFile("test", null, context.cacheDir).apply { writeBytes(content) }

fun File.readRowsWithoutScanIdAndTimestamp(): List<String> = readLines().drop(1).map { it.split(",", limit = 3)[2] }

/** JSON has no NaN or infinity, so the vectors encode them as strings. */
fun JSONObject.getScan(): Map<String, Double> = getJSONObject("scan").run {
    keys().asSequence().map { it as String }.associateWith { get(it).toString().toDouble() }
}

fun JSONObject.getStatus(): Status = Status.entries.single { it.name.lowercase() == getString("status") }

fun JSONObject.getFloats(key: String): FloatArray = getJSONArray(key).run {
    FloatArray(length()) { getDouble(it).toFloat() }
}

fun JSONObject.toSurveyPlace() = SurveyPlace(getString("building"), getString("floor"), getDouble("x"), getDouble("y"))

fun assertPosition(name: String, expected: JSONObject?, actual: Position?, toleranceMetres: Double = 1e-9) {
    assertEquals(name, expected == null, actual == null)
    if (expected == null || actual == null) return
    assertEquals(name, expected.getString("building") to expected.getString("floor"), actual.building to actual.floor)
    assertEquals(name, expected.getDouble("level"), actual.level, 0.0)
    assertEquals(name, expected.getDouble("x"), actual.x, toleranceMetres)
    assertEquals(name, expected.getDouble("y"), actual.y, toleranceMetres)
    assertEquals(name, expected.getDouble("accuracy"), actual.accuracy, toleranceMetres)
    assertEquals(name, expected.getDouble("floor_confidence"), actual.floorConfidence, toleranceMetres / 10)
    val toleranceDegrees = maxOf(toleranceMetres / 50_000, 1e-11)
    assertEquals(name, expected.optDouble("latitude"), actual.latitude ?: Double.NaN, toleranceDegrees)
    assertEquals(name, expected.optDouble("longitude"), actual.longitude ?: Double.NaN, toleranceDegrees)
}

/** Returns [output] from every call, and records the inputs. */
internal class StubGraph(var output: FloatArray = floatArrayOf(0f, 0f, 0f, 1f, 1f, 0f)) : Graph {
    /** The RSSI row and the unknown count of each call to [forward]. */
    val forwardInputs = ArrayList<Pair<List<Float>, Int>>()

    /** The state, followed by the time delta, of each call to [track]. */
    val trackInputs = ArrayList<List<Float>>()

    override fun forward(rssi: FloatArray, unknownCount: Int) =
        output.also { forwardInputs.add(rssi.toList() to unknownCount) }

    override fun track(rssi: FloatArray, unknownCount: Int, state: FloatArray, timeDeltaSeconds: Float) =
        output.also { trackInputs.add(state.toList() + timeDeltaSeconds) }

    override fun close() {}

    fun createLocalizer(detectOutside: Boolean = true, editManifest: JSONObject.() -> Unit = {}): Localizer {
        val json = JSONObject(readAsset("manifest.json").decodeToString()).apply(editManifest)
        return Localizer(ModelManifest(json), this, detectOutside)
    }
}
