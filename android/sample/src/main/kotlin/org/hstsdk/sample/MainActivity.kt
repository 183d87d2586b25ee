package org.hstsdk.sample

import android.app.Activity
import android.content.Intent
import android.os.Bundle
import android.view.View
import android.widget.CheckBox
import android.widget.TextView
import org.hstsdk.Estimate
import org.hstsdk.Localizer
import org.hstsdk.ModelException
import org.hstsdk.Scan
import org.hstsdk.SignalScanner
import org.hstsdk.SurveyPlace
import org.hstsdk.SurveyRecorder
import org.hstsdk.Tracker
import java.io.File
import java.io.IOException

/** Records a survey, and shows the live position if assets/model.pte exists. */
class MainActivity : Activity() {
    private val recorder by lazy { SurveyRecorder(File(filesDir, "survey.csv")) }
    private var scanner: SignalScanner? = null
    private var localizer: Localizer? = null
    private var tracker: Tracker? = null
    private var recordedScanCount = 0

    override fun onCreate(savedInstanceState: Bundle?) {
        super.onCreate(savedInstanceState)
        setContentView(R.layout.main)
        findTextView(R.id.position).text =
            try {
                localizer = Localizer.fromAsset(this, "model.pte")
                tracker = localizer?.tracker()
                getString(R.string.waiting)
            } catch (error: ModelException) {
                if (error.reason == ModelException.Reason.MISSING) getString(R.string.no_model) else error.message
            }
        findTextView(R.id.record).setOnClickListener {
            if (recorder.place == null) startRecording() else restartScanner(null)
        }
        findTextView(R.id.save).setOnClickListener {
            val intent = Intent(Intent.ACTION_CREATE_DOCUMENT).addCategory(Intent.CATEGORY_OPENABLE)
            startActivityForResult(intent.setType("text/csv").putExtra(Intent.EXTRA_TITLE, recorder.file.name), 0)
        }
        if (savedInstanceState == null) requestPermissions(SignalScanner(this).permissions, 0)
    }

    override fun onStart() {
        super.onStart()
        restartScanner(null)
    }

    override fun onStop() {
        scanner?.stop()
        super.onStop()
    }

    override fun onDestroy() {
        localizer?.close()
        super.onDestroy()
    }

    override fun onActivityResult(requestCode: Int, resultCode: Int, data: Intent?) {
        val destination = data?.data ?: return
        runAndShowErrors {
            val output = contentResolver.openOutputStream(destination, "wt")
                ?: throw IOException("$destination: cannot open for writing")
            output.use { recorder.file.inputStream().use { input -> input.copyTo(output) } }
            findTextView(R.id.progress).setText(R.string.saved)
        }
    }

    private fun startRecording() = runAndShowErrors {
        val (building, floor, x, y) = positionFieldIds.map { findTextView(it).text.toString() }
        restartScanner(SurveyPlace(building, floor, parseMetres(x), parseMetres(y)))
        recordedScanCount = 0
        findTextView(R.id.progress).setText(R.string.waiting)
    }

    /** Restarts the scanner. Scans are recorded at [place], or only localized if [place] is null. */
    private fun restartScanner(place: SurveyPlace?) {
        scanner?.stop()
        recorder.place = place
        (positionFieldIds + R.id.beacons_only).forEach { findTextView(it).isEnabled = place == null }
        findTextView(R.id.record).setText(if (place == null) R.string.record else R.string.stop)
        findTextView(R.id.save).isEnabled = place == null && recorder.file.exists()
        findTextView(R.id.problems).text = ""
        val isBeaconsOnly = (findTextView(R.id.beacons_only) as CheckBox).isChecked
        scanner = when {
            place == null -> localizer?.let { SignalScanner(this, it) }
            isBeaconsOnly -> SignalScanner(this, setOf(SignalScanner.Radio.BEACONS))
            else -> SignalScanner(this)
        }
        scanner?.start({ problems -> findTextView(R.id.problems).text = problems.joinToString() }, ::onScan)
    }

    private fun onScan(scan: Scan) {
        tracker?.let { findTextView(R.id.position).text = formatEstimate(it.update(scan)) }
        runAndShowErrors {
            val isRecorded = recorder.record(scan)
            if (isRecorded) findTextView(R.id.progress).text = getString(R.string.recorded, ++recordedScanCount)
        }
    }

    private fun formatEstimate(estimate: Estimate): String = when (estimate) {
        is Estimate.Ok -> estimate.position.run { getString(R.string.position, building, floor, x, y, accuracy) }
        Estimate.Empty -> getString(R.string.empty)
        Estimate.Outside -> getString(R.string.outside)
    }

    private fun runAndShowErrors(action: () -> Unit) {
        try {
            action()
        } catch (error: IOException) {
            findTextView(R.id.progress).text = error.message
        } catch (error: IllegalArgumentException) {
            findTextView(R.id.progress).text = error.message
        }
    }

    // findViewById is generic only from API 26.
    private fun findTextView(id: Int): TextView {
        val view: View = findViewById(id)
        return view as TextView
    }
}

private val positionFieldIds = listOf(R.id.building, R.id.floor, R.id.x, R.id.y)

private fun parseMetres(input: String): Double = input.trim().replace(',', '.').toDoubleOrNull() ?: Double.NaN
