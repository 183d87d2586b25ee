package org.hstsdk;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import android.content.Context;
import java.io.IOException;
import java.util.Collections;
import java.util.Map;
import org.junit.Test;

public class JavaInteropTest {
  private final Context context = FixturesKt.getContext();

  @Test
  public void localizerAndRecorderAreCallableFromJava() throws IOException {
    Map<String, Integer> scan = Collections.singletonMap("0A:00:00:00:01:02", -45);
    try (Localizer localizer = Localizer.fromAsset(context, "campus.pte", false)) {
      Estimate estimate = localizer.estimate(scan);
      assertEquals(Status.OK, estimate.getStatus());
      assertTrue(estimate.getPosition().getAccuracy() > 0);
      assertEquals(estimate, localizer.tracker().update(scan));
      assertEquals(Status.EMPTY, localizer.estimateWifi(Collections.emptyList()).getStatus());
      assertEquals(Status.EMPTY, localizer.estimateBle(Collections.emptyList()).getStatus());
    }
    SurveyRecorder recorder = new SurveyRecorder(FixturesKt.createTestFile(new byte[0]));
    recorder.setPlace(new SurveyPlace("Library", "1", 12.5, 3));
    assertTrue(recorder.record(scan));
  }

  /** A compile-time check that both listeners accept lambdas. Never called. */
  static void startScanner(Context context, Localizer localizer) {
    new SignalScanner(context, localizer).start(problems -> {}, scan -> localizer.estimate(scan));
  }
}
