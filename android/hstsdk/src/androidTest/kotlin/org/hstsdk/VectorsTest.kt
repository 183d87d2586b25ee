package org.hstsdk

import org.junit.After
import org.junit.Assert.assertEquals
import org.junit.Assert.assertThrows
import org.junit.Before
import org.junit.Test
import java.util.Locale

/** Runs tests/vectors in the Turkish locale, where locale-sensitive lowercasing maps I to a dotless i. */
class VectorsTest {
    private val originalLocale = Locale.getDefault()

    @Before fun setTurkishLocale() = Locale.setDefault(Locale.forLanguageTag("tr-TR"))

    @After fun restoreLocale() = Locale.setDefault(originalLocale)

    @Test fun normalizesIds() {
        for (case in loadCases("ids.json")) {
            assertEquals(if (case.isNull("id")) null else case.get("id"), normalizeId(case.getString("written")))
        }
    }

    @Test fun encodesScans() {
        for (case in loadCases("scans.json")) {
            val name = case.getString("name")
            val graph = StubGraph()
            assertEquals(name, case.getStatus(), graph.createLocalizer().estimate(case.getScan()).status)
            val expected = if (case.has("rssi")) case.getFloats("rssi").toList() to case.getInt("unknown") else null
            assertEquals(name, listOfNotNull(expected), graph.forwardInputs)
        }
    }

    @Test fun decodesGraphOutputs() {
        for (case in loadCases("answers.json")) {
            val graph = StubGraph(case.getFloats("answer"))
            val localizer = graph.createLocalizer(case.optBoolean("detect_outside", true)) {
                putOpt("georeference", case.optJSONObject("georeference"))
            }
            val estimate = localizer.estimate(mapOf("a:b:c:1:2:3" to -50))
            assertEquals(if (case.has("position")) Status.OK else Status.OUTSIDE, estimate.status)
            assertPosition(case.getString("name"), case.optJSONObject("position"), estimate.position)
        }
    }

    @Test fun rejectsNewerFormatVersion() {
        val error = assertThrows(ModelException::class.java) { Localizer.fromAsset(context, "newer_manifest.json") }
        assertEquals(ModelException.Reason.NEWER_VERSION, error.reason)
    }

    @Test fun validatesAndFormatsSurveyPlaces() {
        for (case in loadCases("places.json")) {
            if (case.has("cells")) {
                val recorder = SurveyRecorder(createTestFile(), "Phone").apply { place = case.toSurveyPlace() }
                recorder.record(mapOf("AP" to -60.5))
                val expectedRow = case.getString("cells") + ",ap,-60.5,Phone"
                assertEquals(listOf(expectedRow), recorder.file.readRowsWithoutScanIdAndTimestamp())
            } else {
                assertThrows(case.toString(), IllegalArgumentException::class.java) { case.toSurveyPlace() }
            }
        }
    }
}
