package org.hstsdk

/** The result of localizing one scan. */
public sealed class Estimate(public val status: Status) {
    /** The estimated position, or null unless [status] is [Status.OK]. */
    public open val position: Position? get() = null

    /** The scan was localized at [position]. */
    public data class Ok(override val position: Position) : Estimate(Status.OK)

    /** The scan has no valid reading. */
    public data object Empty : Estimate(Status.EMPTY)

    /** The scan was rejected as outside the surveyed area. */
    public data object Outside : Estimate(Status.OUTSIDE)
}

/** The subclass of an [Estimate], as an enum constant. */
public enum class Status { OK, EMPTY, OUTSIDE }

/** An estimated position. [building] and [floor] are the survey's labels; [x] and [y] are in its coordinate frame. */
public data class Position(
    val building: String,
    val floor: String,
    /** The numeric value of [floor]. */
    val level: Double,
    val x: Double,
    val y: Double,
    /** WGS 84 degrees, as is [longitude]. Both are null unless the survey is georeferenced. */
    val latitude: Double?,
    val longitude: Double?,
    /** The radius in metres that is calibrated to contain the true position with a probability of 68%. */
    val accuracy: Double,
    /** The calibrated probability, from 0 to 1, that [floor] is correct. */
    val floorConfidence: Double,
)
