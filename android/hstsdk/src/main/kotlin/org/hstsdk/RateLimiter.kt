package org.hstsdk

/** Allows at most [maxEventCount] events in any sliding window of [windowMillis]. */
internal class RateLimiter(private val maxEventCount: Int, private val windowMillis: Long) {
    private val eventTimesMillis = ArrayList<Long>()

    fun tryAcquire(nowMillis: Long): Boolean {
        eventTimesMillis.removeAll { nowMillis - it > windowMillis }
        return eventTimesMillis.size < maxEventCount && eventTimesMillis.add(nowMillis)
    }
}
