import XCTest

@testable import HSTSDK

/// Runs tests/vectors.
final class VectorsTests: XCTestCase {
  func testNormalizesIDs() throws {
    struct Case: Decodable {
      let written: String
      let id: String?
    }
    for testCase: Case in try decodeCases(readVector("ids")) {
      XCTAssertEqual(normalizeID(testCase.written), testCase.id)
    }
  }

  func testEncodesScans() throws {
    struct Case: Decodable {
      let name, status: String
      let scan: [String: Double]
      let rssi: [Float]?
      let unknown: Float?
    }
    for testCase: Case in try decodeCases(readVector("scans")) {
      let graph = StubGraph()
      XCTAssertEqual(
        try graph.makeLocalizer().estimate(testCase.scan).status.rawValue, testCase.status,
        testCase.name)
      XCTAssertEqual(
        graph.inputs, testCase.rssi.map { [$0 + [testCase.unknown ?? .nan]] } ?? [], testCase.name)
    }
  }

  func testDecodesGraphOutputs() throws {
    struct Case: Decodable {
      let name: String
      let answer: [Float]
      let detectOutside: Bool?
      let georeference: Manifest.Georeference?
      let position: ExpectedPosition?
    }
    for testCase: Case in try decodeCases(readVector("answers")) {
      let graph = StubGraph()
      graph.output = testCase.answer
      let localizer = try graph.makeLocalizer(
        georeference: testCase.georeference, detectOutside: testCase.detectOutside ?? true)
      assertEstimate(
        try localizer.estimate(["a:b:c:1:2:3": -50]), is: testCase.position, testCase.name)
    }
  }

  func testRejectsNewerFormatVersion() throws {
    let newerManifest = try readVector("newer_manifest")
    let package = try copyCampusModel { _ in newerManifest }
    assertThrows(ModelError.newerVersion(file: package.path, version: 2)) {
      try Localizer(contentsOf: package)
    }
    // The manifest in a compiled model's metadata is checked separately.
    assertThrows(ModelError.newerVersion(file: "model", version: 2)) {
      try Manifest.parse(newerManifest, path: "model")
    }
  }

  func testValidatesAndFormatsSurveyPlaces() throws {
    for testCase: PlaceCase in try decodeCases(readVector("places")) {
      guard let cells = testCase.cells else {
        XCTAssertThrowsError(try testCase.makePlace(), "\(testCase)")
        continue
      }
      let recorder = SurveyRecorder(file: try makeTemporaryURL("survey.csv"), device: "Phone")
      recorder.place = try testCase.makePlace()
      try recorder.record(["AP": -60.5])
      XCTAssertEqual(
        try readRowsWithoutScanIDAndTimestamp(recorder.file), [cells + ",ap,-60.5,Phone"])
    }
  }
}
