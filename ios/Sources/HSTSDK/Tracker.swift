import CoreLocation
import Foundation

/// Filters position and floor along one trajectory. It holds the state of the model's filter graph.
public final class Tracker: @unchecked Sendable {
  /// The `seconds` argument of `update` is NaN or infinite.
  public struct InvalidTime: Error, Equatable {}

  private static let maxTimeDeltaSeconds = 1e9
  private let localizer: Localizer
  private let lock = NSLock()
  private var state: [Float]
  private var lastUpdateSeconds = 0.0

  init(localizer: Localizer, stateSize: Int) {
    self.localizer = localizer
    self.state = Array(repeating: 0, count: stateSize)
  }

  /// Filters `scan` (RSSI in dBm by id), taken at `seconds`. A rejected scan changes no state.
  ///
  /// Any one clock is valid. The default is the wall clock, because system uptime excludes sleep.
  public func update(_ scan: [String: Double], seconds: Double = Date().timeIntervalSince1970)
    throws -> Estimate
  {
    guard seconds.isFinite else { throw InvalidTime() }
    return try lock.withLock {
      let timeDelta = Float(min(abs(seconds - lastUpdateSeconds), Self.maxTimeDeltaSeconds))
      var nextState = state
      let estimate = try localizer.localizeScan(scan) {
        nextState = try $0.track(rssi: $1, unknownCount: $2, state: state, timeDelta: timeDelta)
        return nextState
      }
      if estimate.status == .ok { (state, lastUpdateSeconds) = (nextState, seconds) }
      return estimate
    }
  }

  /// Filters the ranged `beacons` of all UUIDs as one scan, taken at `seconds`.
  public func update(_ beacons: [CLBeacon], seconds: Double = Date().timeIntervalSince1970) throws
    -> Estimate
  {
    try update(makeScan(from: beacons), seconds: seconds)
  }

  /// Clears the state, so that the next scan starts a new trajectory.
  public func reset() {
    lock.withLock { (state, lastUpdateSeconds) = (state.map { _ in 0 }, 0) }
  }
}
