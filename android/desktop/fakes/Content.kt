package android.content

import android.bluetooth.BluetoothManager
import android.content.res.AssetManager
import android.net.wifi.WifiManager
import java.io.File
import java.nio.file.Files

/** A fake device. Initially, all radios and location are enabled and all permissions are granted. */
class Context(val assets: AssetManager = AssetManager(), val codeCacheDir: File = cacheDir) {
    val applicationContext: Context get() = this
    val cacheDir: File get() = Context.cacheDir
    val contentResolver = ContentResolver()
    val deniedPermissions = HashSet<String>()
    val receivers = HashMap<BroadcastReceiver, IntentFilter>()
    val wifi = WifiManager(this)
    val bluetooth = BluetoothManager()
    val services = mutableMapOf("wifi" to wifi, "bluetooth" to bluetooth)

    fun getSystemService(name: String): Any? = services[name]

    fun checkSelfPermission(permission: String): Int = if (permission in deniedPermissions) -1 else 0

    fun registerReceiver(receiver: BroadcastReceiver, filter: IntentFilter): Intent? =
        null.also { receivers[receiver] = filter }

    fun unregisterReceiver(receiver: BroadcastReceiver) {
        requireNotNull(receivers.remove(receiver)) { "Receiver not registered" }
    }

    fun sendBroadcast(intent: Intent) =
        receivers.filterValues { it.action == intent.action }.keys.forEach { it.onReceive(this, intent) }

    private companion object {
        val cacheDir: File = Files.createTempDirectory("cache").toFile()
    }
}

class ContentResolver {
    val secureSettings = mutableMapOf("location_mode" to 3)
}

abstract class BroadcastReceiver {
    abstract fun onReceive(context: Context?, intent: Intent?)
}

class IntentFilter(val action: String)

class Intent(val action: String, private val extras: Map<String, Boolean>) {
    fun getBooleanExtra(name: String, default: Boolean): Boolean = extras[name] ?: default
}
