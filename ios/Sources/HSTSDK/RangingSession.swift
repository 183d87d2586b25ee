import CoreLocation
import Foundation

/// Returns RSSI in dBm by beacon id. Core Location reports 0 for a beacon it no longer detects.
func makeScan(from beacons: [CLBeacon]) -> [String: Double] {
  let readings = beacons.filter { $0.rssi < 0 }.map { beacon in
    let id = "ibeacon:\(beacon.uuid.uuidString):\(beacon.major.intValue):\(beacon.minor.intValue)"
    return (id.lowercased(), Double(beacon.rssi))
  }
  return Dictionary(readings, uniquingKeysWith: max)
}

/// The delegate behind one `BeaconScanner` stream. It is confined to the main thread.
final class RangingSession: NSObject, CLLocationManagerDelegate, @unchecked Sendable {
  typealias Continuation = AsyncStream<BeaconScanner.Update>.Continuation

  private let manager = CLLocationManager()
  private let constraints: [CLBeaconIdentityConstraint]
  private let continuation: Continuation
  private let bundle: Bundle
  private var isRanging = false
  private var pendingBeacons: [UUID: [CLBeacon]] = [:]

  init(uuids: Set<UUID>, continuation: Continuation, bundle: Bundle = .main) {
    self.constraints = uuids.map { CLBeaconIdentityConstraint(uuid: $0) }
    self.continuation = continuation
    self.bundle = bundle
    super.init()
    manager.delegate = self
  }

  func invalidate() {
    manager.delegate = nil
    setRanging(false)
  }

  /// Core Location also calls this once for each new manager, which starts the session.
  func locationManagerDidChangeAuthorization(_ manager: CLLocationManager) {
    switch manager.authorizationStatus {
    case .notDetermined:
      setRanging(false)
      // Without a usage description, iOS ignores the request and reports no error.
      if bundle.object(forInfoDictionaryKey: "NSLocationWhenInUseUsageDescription") == nil {
        pauseRanging(for: .usageDescriptionMissing)
      } else {
        manager.requestWhenInUseAuthorization()
      }
    case .denied, .restricted:
      pauseRanging(for: .locationDenied)
    default:
      manager.accuracyAuthorization == .fullAccuracy
        ? setRanging(true) : pauseRanging(for: .preciseLocationOff)
    }
  }

  /// Called per UUID. A scan is complete when every UUID has reported, or when one reports again.
  func locationManager(
    _ manager: CLLocationManager, didRange beacons: [CLBeacon],
    satisfying beaconConstraint: CLBeaconIdentityConstraint
  ) {
    if pendingBeacons[beaconConstraint.uuid] != nil { emitScan() }
    pendingBeacons[beaconConstraint.uuid] = beacons
    if pendingBeacons.count == constraints.count { emitScan() }
  }

  func locationManager(
    _ manager: CLLocationManager, didFailRangingFor beaconConstraint: CLBeaconIdentityConstraint,
    error: any Error
  ) {
    pendingBeacons = [:]
    continuation.yield(.failure(.rangingFailed(cause: error.localizedDescription)))
  }

  private func emitScan() {
    continuation.yield(.success(makeScan(from: pendingBeacons.values.flatMap { $0 })))
    pendingBeacons = [:]
  }

  private func pauseRanging(for problem: ScanProblem) {
    setRanging(false)
    continuation.yield(.failure(problem))
  }

  private func setRanging(_ isEnabled: Bool) {
    guard isEnabled != isRanging else { return }
    isRanging = isEnabled
    pendingBeacons = [:]
    for constraint in constraints {
      if isEnabled {
        manager.startRangingBeacons(satisfying: constraint)
      } else {
        manager.stopRangingBeacons(satisfying: constraint)
      }
    }
  }
}
