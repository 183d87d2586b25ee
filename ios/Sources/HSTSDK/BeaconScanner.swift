import CoreLocation
import Foundation

/// Delivers live iBeacon scans.
public struct BeaconScanner: Sendable {
  /// A scan (RSSI in dBm by transmitter id), or the problem that prevents scanning.
  public typealias Update = Result<[String: Double], ScanProblem>

  /// The proximity UUIDs to range. Core Location detects no other beacons.
  public let uuids: Set<UUID>

  /// Creates a scanner for surveys, which ranges `uuids`.
  public init(uuids: Set<UUID>) { self.uuids = uuids }

  /// Creates a scanner for localization, which ranges the beacon UUIDs of the model of `localizer`.
  public init(localizer: Localizer) {
    self.init(uuids: Set(localizer.transmitters.compactMap(parseBeaconUUID)))
  }

  /// Returns a stream of about one scan per second, until iteration ends or its task is cancelled.
  ///
  /// Requests location authorization if necessary. Scanning resumes once a problem is resolved.
  @MainActor public func scans() -> AsyncStream<Update> {
    // Buffer only the newest update, so that a slow consumer never receives stale scans.
    AsyncStream(bufferingPolicy: .bufferingNewest(1)) { continuation in
      guard !uuids.isEmpty, CLLocationManager.isRangingAvailable() else {
        continuation.yield(.failure(uuids.isEmpty ? .noLiveInput : .rangingUnavailable))
        return continuation.finish()
      }
      let session = RangingSession(uuids: uuids, continuation: continuation)
      continuation.onTermination = { _ in DispatchQueue.main.async { session.invalidate() } }
    }
  }
}

/// A condition that prevents a `BeaconScanner` from scanning. `errorDescription` explains it.
public enum ScanProblem: LocalizedError, Equatable {
  case noLiveInput
  case rangingUnavailable
  case usageDescriptionMissing
  case locationDenied
  case preciseLocationOff
  case rangingFailed(cause: String)

  public var errorDescription: String? {
    switch self {
    case .noLiveInput: "There are no iBeacon UUIDs to range, and iOS does not allow Wi-Fi scans."
    case .rangingUnavailable: "This device does not support beacon ranging."
    case .usageDescriptionMissing: "Info.plist has no NSLocationWhenInUseUsageDescription."
    case .locationDenied: "Location services are disabled, or this app is not authorized."
    case .preciseLocationOff: "Beacon ranging requires Precise Location."
    case .rangingFailed(let cause): "Beacon ranging failed; check that Bluetooth is on. (\(cause))"
    }
  }
}
