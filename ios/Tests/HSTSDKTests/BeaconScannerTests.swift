// Tests cannot control Apple's CLLocationManager, so these tests require the fake.
#if os(Linux)
  import XCTest

  @testable import CoreLocation
  @testable import HSTSDK

  private let firstUUID = "f7826da6-4fa2-4e98-8024-bc5b71e0893e"
  private let secondUUID = "00000000-0000-4000-8000-00000000000a"
  private let uuids = [firstUUID, secondUUID].compactMap(UUID.init(uuidString:))

  private func makeBeacon(_ uuidIndex: Int, _ major: NSNumber, _ minor: NSNumber, rssi: Int)
    -> CLBeacon
  {
    CLBeacon(uuid: uuids[uuidIndex], major: major, minor: minor, rssi: rssi)
  }

  extension CLLocationManager {
    fileprivate func setAuthorization(
      _ status: CLAuthorizationStatus, _ accuracy: CLAccuracyAuthorization = .fullAccuracy
    ) {
      (authorizationStatus, accuracyAuthorization) = (status, accuracy)
      delegate?.locationManagerDidChangeAuthorization(self)
    }

    fileprivate func deliverBeacons(_ uuidIndex: Int, _ beacons: CLBeacon...) {
      delegate?.locationManager(self, didRange: beacons, satisfying: .init(uuid: uuids[uuidIndex]))
    }
  }

  final class BeaconScannerTests: XCTestCase {
    /// Returns every update of a session in which `simulate` emits the Core Location events.
    private func collectUpdates(bundle: Bundle = .main, simulate: (CLLocationManager) -> Void)
      async throws -> [BeaconScanner.Update]
    {
      let (stream, continuation) = AsyncStream.makeStream(of: BeaconScanner.Update.self)
      let session = RangingSession(uuids: Set(uuids), continuation: continuation, bundle: bundle)
      simulate(try XCTUnwrap(CLLocationManager.lastInstance))
      session.invalidate()
      continuation.finish()
      return await stream.reduce(into: []) { $0.append($1) }
    }

    func testEstimateAcceptsCLBeacons() throws {
      let graph = StubGraph()
      let localizer = try graph.makeLocalizer()
      XCTAssertEqual(try localizer.estimate([makeBeacon(0, 1, 42, rssi: 0)]), .empty)
      _ = try localizer.estimate([
        makeBeacon(0, 1, 42, rssi: -80), makeBeacon(0, 1, 42, rssi: -65),
        makeBeacon(0, 1, 42, rssi: 0),
        makeBeacon(1, 0, 65535, rssi: -90), makeBeacon(1, 7, 7, rssi: -50),
      ])
      XCTAssertEqual(graph.inputs, [[-127, -65, -90, -127, 1]])
    }

    func testMergesUUIDsIntoOneScanWithoutWaitingForMissingUUID() async throws {
      let updates = try await collectUpdates { manager in
        manager.setAuthorization(.authorizedAlways)
        manager.deliverBeacons(0, makeBeacon(0, 1, 1, rssi: -60), makeBeacon(0, 1, 2, rssi: 0))
        manager.deliverBeacons(1, makeBeacon(1, 1, 1, rssi: -70))
        manager.deliverBeacons(0, makeBeacon(0, 1, 1, rssi: -61))
        manager.deliverBeacons(0)
        manager.deliverBeacons(1)
      }
      let (firstID, secondID) = ("ibeacon:\(firstUUID):1:1", "ibeacon:\(secondUUID):1:1")
      XCTAssertEqual(
        updates, [[firstID: -60, secondID: -70], [firstID: -61], [:]].map { .success($0) })
    }

    func testReportsProblemsAndRangesOnlyWhileAuthorized() async throws {
      let error = CocoaError(.featureUnsupported)
      let updates = try await collectUpdates { manager in
        manager.setAuthorization(.notDetermined)
        manager.setAuthorization(.authorizedAlways, .reducedAccuracy)
        XCTAssertEqual(manager.rangedBeaconConstraints, [])
        manager.setAuthorization(.authorizedAlways)
        XCTAssertEqual(manager.rangedBeaconConstraints.count, 2)
        manager.delegate?.locationManager(
          manager, didFailRangingFor: .init(uuid: uuids[0]), error: error)
        manager.setAuthorization(.denied)
        XCTAssertEqual(manager.rangedBeaconConstraints, [])
      }
      let problems: [ScanProblem] = [
        .usageDescriptionMissing, .preciseLocationOff,
        .rangingFailed(cause: error.localizedDescription), .locationDenied,
      ]
      XCTAssertEqual(updates, problems.map { .failure($0) })
    }

    func testRequestsAuthorization() async throws {
      let plistURL = try makeTemporaryURL("Info.plist")
      let info = ["NSLocationWhenInUseUsageDescription": "For indoor positioning"]
      try PropertyListEncoder().encode(info).write(to: plistURL)
      let bundle = try XCTUnwrap(Bundle(url: plistURL.deletingLastPathComponent()))
      let updates = try await collectUpdates(bundle: bundle) { manager in
        manager.setAuthorization(.notDetermined)
        XCTAssertEqual(manager.authorizationRequestCount, 1)
      }
      XCTAssertEqual(updates, [])
    }

    @MainActor func testRangesModelUUIDsUntilStreamTerminates() async throws {
      let scanner = BeaconScanner(localizer: try StubGraph().makeLocalizer())
      var scans: AsyncStream? = scanner.scans()
      let manager = try XCTUnwrap(CLLocationManager.lastInstance)
      manager.setAuthorization(.authorizedAlways)
      XCTAssertEqual(Set(manager.rangedBeaconConstraints.map(\.uuid)), Set(uuids))
      for rssi in [-60, -70] {
        manager.deliverBeacons(0, makeBeacon(0, 1, 1, rssi: rssi))
        manager.deliverBeacons(1)
      }
      let newestUpdate = await scans?.first { _ in true }
      XCTAssertEqual(newestUpdate, .success(["ibeacon:\(firstUUID):1:1": -70]))

      scans = nil
      await withCheckedContinuation { continuation in
        DispatchQueue.main.async { continuation.resume() }
      }
      XCTAssertEqual(manager.rangedBeaconConstraints, [])
    }

    @MainActor func testReportsProblemAndFinishesIfRangingIsImpossible() async {
      CLLocationManager.supportsRanging = false
      defer { CLLocationManager.supportsRanging = true }
      for (scannedUUIDs, problem) in [([], ScanProblem.noLiveInput), (uuids, .rangingUnavailable)] {
        let updates = await BeaconScanner(uuids: Set(scannedUUIDs)).scans().reduce([]) { $0 + [$1] }
        XCTAssertEqual(updates, [.failure(problem)])
      }
    }
  }
#endif
