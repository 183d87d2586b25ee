import Foundation
import XCTest

@testable import HSTSDK

let repository = URL(fileURLWithPath: #filePath).appendingPathComponent("../../../..").standardized
/// `make fixtures` writes it.
let campus = repository.appendingPathComponent("build/fixtures/ios/campus.mlpackage")

func vector(_ name: String) throws -> Data {
  try Data(contentsOf: repository.appendingPathComponent("tests/vectors/\(name).json"))
}

func cases<Case: Decodable>(_ json: Data) throws -> [Case] {
  let decoder = JSONDecoder()
  decoder.keyDecodingStrategy = .convertFromSnakeCase
  decoder.nonConformingFloatDecodingStrategy = .convertFromString(
    positiveInfinity: "Infinity", negativeInfinity: "-Infinity", nan: "NaN")
  let cases = try decoder.decode([Case].self, from: json)
  XCTAssertFalse(cases.isEmpty)
  return cases
}

struct PlaceCase: Decodable {
  let building, floor: String
  let x, y: Double
  let cells: String?

  func place() throws -> SurveyPlace {
    try SurveyPlace(building: building, floor: floor, x: x, y: y)
  }
}

/// One of the campus's test scans, with Python's estimate.
struct CampusCase: Decodable {
  let place: PlaceCase
  let scan: [String: Double]
  let position: ExpectedPosition?

  static func all() throws -> [CampusCase] {
    try cases(Data(contentsOf: campus.appendingPathComponent("../estimates.json").standardized))
  }
}

struct ExpectedPosition: Decodable {
  let building, floor: String
  let level, x, y, accuracy, floorConfidence: Double
  let latitude, longitude: Double?
}

func assertEstimate(
  _ estimate: Estimate, is expected: ExpectedPosition?, metres: Double = 1e-9, _ name: String
) {
  XCTAssertEqual(estimate.status, expected == nil ? .outside : .ok, name)
  guard let expected, let actual = estimate.position else { return }
  XCTAssertEqual([actual.building, actual.floor], [expected.building, expected.floor], name)
  XCTAssertEqual(actual.level, expected.level, name)
  XCTAssertEqual(actual.x, expected.x, accuracy: metres, name)
  XCTAssertEqual(actual.y, expected.y, accuracy: metres, name)
  XCTAssertEqual(actual.accuracy, expected.accuracy, accuracy: metres, name)
  XCTAssertEqual(actual.floorConfidence, expected.floorConfidence, accuracy: metres, name)
  let degrees = max(metres / 50_000, 1e-11)
  XCTAssertEqual(actual.latitude ?? 999, expected.latitude ?? 999, accuracy: degrees, name)
  XCTAssertEqual(actual.longitude ?? 999, expected.longitude ?? 999, accuracy: degrees, name)
}

/// Answers with `answer`, and notes what it was asked.
final class FixedGraph: Graph {
  var answer: [Float] = [0, 0, 0, 1, 1, 0]
  /// The readings of each call, and then its count of unknown transmitters.
  private(set) var inputs: [[Float]] = []

  func run(rssi: [Float], unknown: Int) -> [Float] {
    inputs.append(rssi + [Float(unknown)])
    return answer
  }

  /// Its inputs are noted as the state and then the gap.
  func track(rssi: [Float], unknown: Int, state: [Float], gap: Float) -> [Float] {
    inputs.append(state + [gap])
    return answer
  }

  func localizer(georeference: Manifest.Georeference? = nil, detectOutside: Bool = true) throws
    -> Localizer
  {
    let plain = try Manifest.parse(vector("manifest"), file: "manifest")
    let manifest = Manifest(
      transmitters: plain.transmitters, floors: plain.floors, origin: plain.origin,
      georeference: georeference, outsideThreshold: plain.outsideThreshold,
      trackerState: plain.trackerState)
    return Localizer(manifest: manifest, graph: self, detectOutside: detectOutside)
  }
}

extension XCTestCase {
  /// A path in a new folder that goes when the test ends.
  func scratch(_ name: String) throws -> URL {
    let folder = FileManager.default.temporaryDirectory.appendingPathComponent(UUID().uuidString)
    try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
    addTeardownBlock { try FileManager.default.removeItem(at: folder) }
    return folder.appendingPathComponent(name)
  }

  func copyOfCampus(changing part: String = "model.mlmodel", _ change: (Data) -> Data? = { $0 })
    throws -> URL
  {
    let copy = try scratch("campus.mlpackage")
    try FileManager.default.copyItem(at: campus, to: copy)
    let file = copy.appendingPathComponent("Data/com.apple.CoreML/" + part)
    let content = try change(Data(contentsOf: file))
    try FileManager.default.removeItem(at: file)
    try content?.write(to: file)
    return copy
  }
}

func assertThrows<Failure: Error & Equatable>(
  _ expected: Failure, line: UInt = #line, _ work: () throws -> Any
) {
  XCTAssertThrowsError(try work(), line: line) {
    XCTAssertEqual($0 as? Failure, expected, line: line)
  }
}
