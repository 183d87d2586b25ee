<?xml version="1.0" encoding="utf-8"?>
<resources>
    <string name="app_name">hstsdk sample</string>
    <string name="building">Building</string>
    <string name="floor">Floor, such as 2, G or B1</string>
    <string name="x">x in metres</string>
    <string name="y">y in metres</string>
    <string name="beacons_only">Beacons only (for a model that runs on iOS)</string>
    <string name="record">Record at this position</string>
    <string name="stop">Stop recording before moving</string>
    <string name="save">Save a copy of the survey</string>
    <string name="saved">Saved. Next: hstsdk train survey.csv</string>
    <string name="recorded">Scans at this position: %1$d</string>
    <string name="waiting">Waiting for a scan</string>
    <string name="no_model">Model not found. Record a survey, train a model, and export it to assets/model.pte.</string>
    <string name="position">%1$s, floor %2$s\nx %3$.1f, y %4$.1f, accuracy %5$.0f m</string>
    <string name="empty">No transmitters detected</string>
    <string name="outside">Outside the surveyed area</string>
</resources>
