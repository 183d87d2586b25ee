// A fake Core Location for Linux, with the signatures of its headers. Tests call the delegate.

import Foundation

public enum CLAuthorizationStatus {
  case notDetermined, restricted, denied, authorizedAlways
  // macOS lacks authorizedWhenInUse, so the library must not reference it.
}

public enum CLAccuracyAuthorization { case fullAccuracy, reducedAccuracy }

public struct CLBeaconIdentityConstraint: Hashable {
  public let uuid: UUID
  public init(uuid: UUID) { self.uuid = uuid }
}

public struct CLBeacon {
  public let uuid: UUID
  public let major: NSNumber
  public let minor: NSNumber
  public let rssi: Int
}

/// Apple's methods are optional. Here they are required, so that a misspelled one fails to compile.
public protocol CLLocationManagerDelegate: NSObjectProtocol {
  func locationManagerDidChangeAuthorization(_ manager: CLLocationManager)
  func locationManager(
    _ manager: CLLocationManager, didRange beacons: [CLBeacon],
    satisfying beaconConstraint: CLBeaconIdentityConstraint)
  func locationManager(
    _ manager: CLLocationManager, didFailRangingFor beaconConstraint: CLBeaconIdentityConstraint,
    error: any Error)
}

public final class CLLocationManager {
  static var lastInstance: CLLocationManager?
  static var supportsRanging = true
  var authorizationRequestCount = 0

  public weak var delegate: (any CLLocationManagerDelegate)?
  public internal(set) var authorizationStatus = CLAuthorizationStatus.notDetermined
  public internal(set) var accuracyAuthorization = CLAccuracyAuthorization.fullAccuracy
  public private(set) var rangedBeaconConstraints: Set<CLBeaconIdentityConstraint> = []

  public init() { Self.lastInstance = self }

  public static func isRangingAvailable() -> Bool { supportsRanging }

  public func requestWhenInUseAuthorization() { authorizationRequestCount += 1 }

  public func startRangingBeacons(satisfying constraint: CLBeaconIdentityConstraint) {
    rangedBeaconConstraints.insert(constraint)
  }

  public func stopRangingBeacons(satisfying constraint: CLBeaconIdentityConstraint) {
    rangedBeaconConstraints.remove(constraint)
  }
}
