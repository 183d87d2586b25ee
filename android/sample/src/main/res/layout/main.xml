<?xml version="1.0" encoding="utf-8"?>
<ScrollView xmlns:android="http://schemas.android.com/apk/res/android"
    android:layout_width="match_parent"
    android:layout_height="match_parent"
    android:fitsSystemWindows="true"
    android:keepScreenOn="true">

    <LinearLayout style="@style/Row" android:orientation="vertical" android:padding="16dp">
        <TextView android:id="@+id/position" style="@style/Row" android:minLines="3" android:textSize="22sp" />
        <TextView android:id="@+id/problems" style="@style/Row" android:textColor="#B00020" />
        <EditText android:id="@+id/building" style="@style/Row" android:hint="@string/building" android:inputType="text" />
        <EditText android:id="@+id/floor" style="@style/Row" android:hint="@string/floor" android:inputType="text" />
        <!-- inputType is text, because a numeric field discards a decimal comma: 1,5 becomes 15. -->
        <EditText android:id="@+id/x" style="@style/Row" android:hint="@string/x" android:inputType="text" />
        <EditText android:id="@+id/y" style="@style/Row" android:hint="@string/y" android:inputType="text" />
        <CheckBox android:id="@+id/beacons_only" style="@style/Row" android:text="@string/beacons_only" />
        <Button android:id="@+id/record" style="@style/Row" android:text="@string/record" />
        <TextView android:id="@+id/progress" style="@style/Row" />
        <Button android:id="@+id/save" style="@style/Row" android:text="@string/save" />
    </LinearLayout>
</ScrollView>
