import CoreML
import Foundation

/// A model's computation graph. Not thread-safe. docs/model-format.md specifies its tensors.
protocol Graph {
  /// Returns the `answer` tensor for `rssi` in dBm and `unknownCount` unknown transmitters.
  func forward(rssi: [Float], unknownCount: Int) throws -> [Float]
  /// Returns the state `timeDelta` seconds after `state`. Its first columns are those of `answer`.
  func track(rssi: [Float], unknownCount: Int, state: [Float], timeDelta: Float) throws -> [Float]
}

struct CoreMLGraph: Graph {
  private static let answerSize = 6
  let manifest: Manifest
  private let model: MLModel
  private let path: String

  init(contentsOf url: URL) throws {
    let path = url.path
    guard FileManager.default.fileExists(atPath: path) else { throw ModelError.missing(file: path) }
    let configuration = MLModelConfiguration()
    // The other compute units may use float16, which causes position errors of metres.
    configuration.computeUnits = .cpuOnly
    let load = { (url: URL) in try MLModel(contentsOf: url, configuration: configuration) }
    let model = try translateErrors(path: path) {
      try url.pathExtension == "mlmodelc"
        ? load(url) : CompiledModelCache.loadModel(package: url, using: load)
    }
    guard let json = readManifestJSON(from: model) else { throw ModelError.notAModel(file: path) }
    self.manifest = try Manifest.parse(Data(json.utf8), path: path)
    (self.model, self.path) = (model, path)
  }

  func forward(rssi: [Float], unknownCount: Int) throws -> [Float] {
    let inputs = ["rssi": rssi, "unknown": [Float(unknownCount)]]
    return try predict("answer", size: Self.answerSize, inputs: inputs)
  }

  func track(rssi: [Float], unknownCount: Int, state: [Float], timeDelta: Float) throws -> [Float] {
    let unknown = [Float(unknownCount)]
    let inputs = ["rssi": rssi, "unknown": unknown, "last_state": state, "gap": [timeDelta]]
    return try predict("next_state", size: state.count, inputs: inputs)
  }

  private func predict(_ name: String, size: Int, inputs: [String: [Float]]) throws -> [Float] {
    try translateErrors(path: path) {
      let features = try MLDictionaryFeatureProvider(dictionary: inputs.mapValues(makeRowTensor))
      let tensor = try model.prediction(from: features).featureValue(for: name)?.multiArrayValue
      let output = tensor.map { tensor in (0..<tensor.count).map { tensor[$0].floatValue } } ?? []
      // An .mlmodelc has no checksum, and an out-of-range floor index would crash the app.
      guard output.count == size, size >= Self.answerSize, output.allSatisfy(\.isFinite),
        (0..<Float(manifest.floors.count)).contains(output[0].rounded())
      else { throw ModelError.runtime(file: path, cause: "output '\(name)' is missing or invalid") }
      return output
    }
  }
}

// Inlining this function into the initializer crashes the Swift 6.0 optimizer.
@inline(never) private func readManifestJSON(from model: MLModel) -> String? {
  (model.modelDescription.metadata[.creatorDefinedKey] as? [String: String])?["hstsdk_manifest"]
}

private func makeRowTensor(_ values: [Float]) throws -> MLMultiArray {
  let tensor = try MLMultiArray(shape: [1, NSNumber(value: values.count)], dataType: .float32)
  for (index, value) in values.enumerated() { tensor[index] = NSNumber(value: value) }
  return tensor
}

private func translateErrors<T>(path: String, _ body: () throws -> T) throws -> T {
  do {
    return try body()
  } catch {
    throw error as? ModelError ?? ModelError.runtime(file: path, cause: error.localizedDescription)
  }
}
