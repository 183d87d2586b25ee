package android.os

object Build {
    @JvmField val MANUFACTURER = "=Acme, Inc."

    @JvmField val MODEL = "Téléphone \"7\""

    object VERSION {
        @Suppress("ktlint:standard:property-naming")
        @JvmField
        var SDK_INT = 35
    }
}

/** A virtual clock that only [Looper.advanceTime] advances. */
object SystemClock {
    var nowMillis = 1_000_000L

    @JvmStatic fun elapsedRealtime(): Long = nowMillis
}

class Message(val dueMillis: Long, val task: Runnable)

class Looper private constructor() {
    companion object {
        private val instance = Looper()
        private val mainThread = Thread.currentThread()
        val messageQueue = ArrayList<Message>()

        @JvmStatic fun getMainLooper(): Looper = instance

        @JvmStatic fun myLooper(): Looper? = instance.takeIf { Thread.currentThread() == mainThread }

        fun advanceTime(durationMillis: Long) {
            val endMillis = SystemClock.nowMillis + durationMillis
            while (true) {
                val message = messageQueue.filter { it.dueMillis <= endMillis }.minByOrNull { it.dueMillis } ?: break
                messageQueue.remove(message)
                SystemClock.nowMillis = message.dueMillis
                message.task.run()
            }
            SystemClock.nowMillis = endMillis
        }
    }
}

class Handler(val looper: Looper) {
    fun post(task: Runnable): Boolean = postDelayed(task, 0)

    fun postDelayed(task: Runnable, delayMillis: Long): Boolean =
        Looper.messageQueue.add(Message(SystemClock.nowMillis + delayMillis, task))

    fun removeCallbacks(task: Runnable) {
        Looper.messageQueue.removeAll { it.task === task }
    }
}
