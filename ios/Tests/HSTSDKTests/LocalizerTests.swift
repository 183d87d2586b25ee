import CoreML
import XCTest

@testable import HSTSDK

/// Loads the .mlpackage from `make fixtures`: with Core ML on macOS, and with the fake on Linux.
final class LocalizerTests: XCTestCase {
  private let fileManager = FileManager.default
  private let cacheEntry = CompiledModelCache.directory.appendingPathComponent(
    "campus.mlpackage.compiled")

  override func setUpWithError() throws {
    if fileManager.fileExists(atPath: cacheEntry.path) {
      try fileManager.removeItem(at: cacheEntry)
    }
  }

  private func findCachedModel() throws -> URL {
    let names = try fileManager.contentsOfDirectory(atPath: cacheEntry.path)
    XCTAssertEqual(names.count, 1)
    return cacheEntry.appendingPathComponent(try XCTUnwrap(names.first))
  }

  func testEstimatesMatchPython() throws {
    try XCTSkipUnless(fileManager.fileExists(atPath: "/System/Library"), "Core ML requires macOS.")
    let localizer = try Localizer(contentsOf: campusURL)
    for (index, testCase) in try CampusCase.loadAll().enumerated() {
      assertEstimate(
        try localizer.estimate(testCase.scan), is: testCase.position, toleranceMetres: 0.01,
        "\(index)")
    }
  }

  func testCompilesPackageOnceAndLoadsCompiledModel() throws {
    XCTAssertEqual(try Localizer(contentsOf: campusURL).transmitters.count, 88)
    let markerFile = try findCachedModel().appendingPathComponent("marker")
    try Data().write(to: markerFile)
    _ = try Localizer(contentsOf: copyCampusModel())
    XCTAssertTrue(fileManager.fileExists(atPath: markerFile.path))
    XCTAssertEqual(try Localizer(contentsOf: findCachedModel()).transmitters.count, 88)
  }

  func testUpdatedPackageEvictsCachedModel() throws {
    let oldChecksum = try verifyChecksum(ofPackage: campusURL)
    let dataDirectory = campusURL.appendingPathComponent("Data/com.apple.CoreML")
    let weights = try Data(contentsOf: dataDirectory.appendingPathComponent("weights/weight.bin"))
    let zeroChecksum = String(repeating: "0", count: 64)
    let updatedPackage = try copyCampusModel { spec in
      let zeroedSpec = spec.replacing(Data(oldChecksum.utf8), with: Data(zeroChecksum.utf8))
        .replacing(Data("0a:00:00:00:00:00".utf8), with: Data("0b:00:00:00:00:00".utf8))
      return zeroedSpec.replacing(
        Data(zeroChecksum.utf8), with: Data(computeSHA256(zeroedSpec + weights).utf8))
    }
    XCTAssertEqual(try Localizer(contentsOf: campusURL).transmitters[0], "0a:00:00:00:00:00")
    XCTAssertEqual(try Localizer(contentsOf: updatedPackage).transmitters[0], "0b:00:00:00:00:00")
    XCTAssertFalse(try findCachedModel().path.contains(oldChecksum))
  }

  func testRecompilesPurgedCacheEntry() throws {
    _ = try Localizer(contentsOf: campusURL)
    for url in try fileManager.contentsOfDirectory(
      at: findCachedModel(), includingPropertiesForKeys: nil)
    {
      try fileManager.removeItem(at: url)
    }
    XCTAssertEqual(try Localizer(contentsOf: campusURL).transmitters.count, 88)
  }

  func testLoadsModelFromBundle() throws {
    let bundle = try XCTUnwrap(Bundle(url: copyCampusModel().deletingLastPathComponent()))
    for name in ["campus", "campus.mlpackage"] {
      XCTAssertEqual(try Localizer(named: name, in: bundle).transmitters.count, 88)
    }
    assertThrows(ModelError.missing(file: "mall")) { try Localizer(named: "mall", in: bundle) }
  }

  func testMissingModelOrUnsupportedFormatThrowsModelError() throws {
    let file = try makeTemporaryURL("model.pte")
    assertThrows(ModelError.missing(file: file.path)) { try Localizer(contentsOf: file) }
    try Data("not a model".utf8).write(to: file)
    let truncatedPackage = try copyCampusModel { $0.prefix(50) }
    let packageWithoutSpec = try copyCampusModel { _ in nil }
    for url in [file, truncatedPackage, packageWithoutSpec] {
      assertThrows(ModelError.notAModel(file: url.path)) { try Localizer(contentsOf: url) }
    }
    let emptyModel = try makeTemporaryURL("empty.mlmodelc")
    try fileManager.createDirectory(at: emptyModel, withIntermediateDirectories: false)
    XCTAssertThrowsError(try Localizer(contentsOf: emptyModel)) { error in
      guard case ModelError.runtime = error else { return XCTFail("\(error)") }
    }
  }

  func testTruncatedOrCorruptPackageThrowsModelError() throws {
    let invertLastByte: (Data) -> Data? = { $0.dropLast() + [~$0[$0.count - 1]] }
    let dropLastByte: (Data) -> Data? = { $0.dropLast() }
    let packages =
      try ["model.mlmodel", "weights/weight.bin"].flatMap { path in
        try [invertLastByte, dropLastByte].map { try copyCampusModel(modifying: path, $0) }
      } + [copyCampusModel(modifying: "weights/weight.bin") { _ in nil }]
    for package in packages {
      assertThrows(ModelError.damaged(file: package.path)) { try Localizer(contentsOf: package) }
    }
  }

  func testSerializesConcurrentGraphCalls() throws {
    let graph = StubGraph()
    let localizer = try graph.makeLocalizer()
    DispatchQueue.concurrentPerform(iterations: 10_000) { _ in
      XCTAssertEqual((try? localizer.estimate(["0a:0b:0c:01:02:03": -50]))?.status, .ok)
    }
    XCTAssertEqual(graph.inputs.count, 10_000)
  }

  #if os(Linux)
    func testEncodesCoreMLInputsAndValidatesOutputs() throws {
      let localizer = try Localizer(contentsOf: campusURL)
      CoreMLStub.predict = { model, inputs in
        XCTAssertEqual(model.configuration.computeUnits, .cpuOnly)
        let rssi = try XCTUnwrap(inputs.featureValue(for: "rssi")?.multiArrayValue)
        let unknown = try XCTUnwrap(inputs.featureValue(for: "unknown")?.multiArrayValue)
        XCTAssertEqual([rssi.shape, unknown.shape], [[1, 88], [1, 1]])
        XCTAssertEqual([rssi.dataType, unknown.dataType], [.float32, .float32])
        XCTAssertEqual([rssi[0], rssi[1], rssi[87], unknown[0]], [-127, -50, -127, 1])
        return [0, 0, 0, 2.5, 1, 0]
      }
      let scan = [localizer.transmitters[1]: -50.0, "unknown": -60]
      XCTAssertEqual(try localizer.estimate(scan).position?.accuracy, 2.5)

      for invalidOutput: [Float] in [[], [8, 0, 0, 1, 1, 0], [0, .nan, 0, 1, 1, 0]] {
        CoreMLStub.predict = { _, _ in invalidOutput }
        assertThrows(
          ModelError.runtime(file: campusURL.path, cause: "output 'answer' is missing or invalid")
        ) {
          try localizer.estimate(scan)
        }
      }
    }
  #endif
}
