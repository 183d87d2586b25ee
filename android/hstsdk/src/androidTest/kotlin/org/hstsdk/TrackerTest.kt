package org.hstsdk

import org.junit.Assert.assertEquals
import org.junit.Assert.assertThrows
import org.junit.Test

class TrackerTest {
    @Test fun stateUpdatesMatchVectors() {
        val graph = StubGraph()
        val tracker = graph.createLocalizer().tracker()
        for (step in loadCases("walk.json")) {
            val name = step.getString("name")
            if (step.optBoolean("reset")) tracker.reset()
            if (step.has("output")) graph.output = step.getFloats("output")
            graph.trackInputs.clear()
            val estimate = tracker.update(step.getScan(), step.getDouble("seconds"))
            assertEquals(name, step.getStatus(), estimate.status)
            val expectedInputs = if (step.has("input")) listOf(step.getFloats("input").toList()) else emptyList()
            assertEquals(name, expectedInputs, graph.trackInputs)
        }
    }

    @Test fun twoInterleavedTrackersMatchPython() {
        val toleranceMetres = if (isAndroidRuntime) 0.5 else 1e-9
        Localizer.fromAsset(context, MODEL_ASSET).use { localizer ->
            val trackers = List(2) { localizer.tracker() }
            for ((index, step) in loadCases("tracked.json").withIndex()) {
                for (tracker in trackers) {
                    val estimate = tracker.update(step.getScan(), step.getDouble("seconds"))
                    assertEquals("step $index", step.getStatus(), estimate.status)
                    assertPosition("step $index", step.optJSONObject("position"), estimate.position, toleranceMetres)
                }
            }
        }
    }

    @Test fun throwsForMissingTrackerGraphInvalidTimeOrClosedLocalizer() {
        val localizerWithoutTracker = StubGraph().createLocalizer { remove("tracker_state") }
        assertThrows(ModelException::class.java) { localizerWithoutTracker.tracker() }
        val localizer = StubGraph().createLocalizer()
        val tracker = localizer.tracker()
        assertThrows(IllegalArgumentException::class.java) { tracker.update(emptyMap(), Double.NaN) }
        assertEquals(Estimate.Empty, tracker.update(emptyList(), emptyList()))
        localizer.close()
        assertThrows(IllegalStateException::class.java) { tracker.update(emptyMap()) }
    }
}
