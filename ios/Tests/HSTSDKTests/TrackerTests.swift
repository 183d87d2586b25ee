import CoreML
import XCTest

@testable import HSTSDK

final class TrackerTests: XCTestCase {
  private struct Step: Decodable {
    let name: String?
    let scan: [String: Double]
    let seconds: Double
    let status: String
    let reset: Bool?
    let input, output: [Float]?
    let position: ExpectedPosition?
  }

  /// Returns Python's updates along simulated trajectories, with the graph's inputs and outputs.
  private func loadPythonSteps() throws -> [Step] {
    try decodeCases(readFixture("tracked"))
  }

  func testStateUpdatesMatchVectors() throws {
    let graph = StubGraph()
    let tracker = try graph.makeLocalizer().tracker()
    for step: Step in try decodeCases(readVector("walk")) {
      if step.reset == true { tracker.reset() }
      graph.output = step.output ?? []
      let previousCallCount = graph.inputs.count
      let estimate = try tracker.update(step.scan, seconds: step.seconds)
      XCTAssertEqual("\(estimate.status)", step.status, step.name ?? "")
      XCTAssertEqual(
        Array(graph.inputs[previousCallCount...]), [step.input].compactMap { $0 }, step.name ?? "")
    }
  }

  /// On Linux, the fake Core ML compares its inputs with Python's and replays Python's outputs.
  func testTrajectoriesMatchPython() throws {
    let tracker = try Localizer(contentsOf: campusURL).tracker()
    for (index, step) in try loadPythonSteps().enumerated() {
      #if os(Linux)
        CoreMLStub.predict = { _, inputs in
          let tensors = ["last_state", "gap"].compactMap {
            inputs.featureValue(for: $0)?.multiArrayValue
          }
          XCTAssertEqual(
            tensors.flatMap { tensor in (0..<tensor.count).map { tensor[$0].floatValue } },
            step.input)
          return step.output ?? []
        }
      #endif
      let estimate = try tracker.update(step.scan, seconds: step.seconds)
      XCTAssertEqual("\(estimate.status)", step.status)
      if step.position != nil {
        assertEstimate(estimate, is: step.position, toleranceMetres: 0.01, "\(index)")
      }
    }
  }

  func testThrowsForMissingTrackerGraphOrInvalidTime() throws {
    var manifest = try Manifest.parse(readVector("manifest"), path: "manifest")
    manifest.trackerState = nil
    XCTAssertThrowsError(
      try Localizer(manifest: manifest, graph: StubGraph(), detectOutside: true).tracker())
    assertThrows(Tracker.InvalidTime()) {
      try StubGraph().makeLocalizer().tracker().update([:], seconds: .nan)
    }
  }
}
