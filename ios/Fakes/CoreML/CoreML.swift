// A fake Core ML for Linux, with the signatures of its headers. It reads a package's metadata,
// but runs no graph: tests stub the predictions.

import Foundation

/// Test hooks. Not part of the Core ML API.
public enum CoreMLStub {
  public static var predict: (MLModel, any MLFeatureProvider) throws -> [Float] = { _, _ in [] }
}

public enum MLComputeUnits { case cpuOnly, all }

public final class MLModelConfiguration {
  public var computeUnits = MLComputeUnits.all
  public init() {}
}

public enum MLModelMetadataKey { case creatorDefinedKey }

public struct MLModelDescription {
  public let metadata: [MLModelMetadataKey: Any]
}

public final class MLModel {
  public let modelDescription: MLModelDescription
  public let configuration: MLModelConfiguration

  public static func compileModel(at modelURL: URL) throws -> URL {
    let compiledURL = FileManager.default.temporaryDirectory.appendingPathComponent(
      "\(UUID()).mlmodelc")
    try FileManager.default.copyItem(
      at: modelURL.appendingPathComponent("Data/com.apple.CoreML"), to: compiledURL)
    return compiledURL
  }

  public init(contentsOf url: URL, configuration: MLModelConfiguration) throws {
    let spec = try Data(contentsOf: url.appendingPathComponent("model.mlmodel"))
    var metadata: [String: String] = [:]
    // A protocol buffer's map entry: the key, a tag, the value's length as a varint, the value.
    if let keyRange = spec.range(of: Data("hstsdk_manifest\u{12}".utf8)) {
      let remainingBytes = spec[keyRange.upperBound...]
      let varint = remainingBytes.prefix(remainingBytes.prefix { $0 > 127 }.count + 1)
      let length = varint.reversed().reduce(0) { $0 << 7 | Int($1 & 127) }
      metadata["hstsdk_manifest"] = String(
        decoding: spec[varint.endIndex...].prefix(length), as: UTF8.self)
    }
    self.modelDescription = MLModelDescription(metadata: [.creatorDefinedKey: metadata])
    self.configuration = configuration
  }

  public func prediction(from input: any MLFeatureProvider) throws -> any MLFeatureProvider {
    let values = try CoreMLStub.predict(self, input)
    let tensor = try MLMultiArray(shape: [1, NSNumber(value: values.count)], dataType: .float32)
    tensor.values = values.map { NSNumber(value: $0) }
    let outputName = input.featureValue(for: "last_state") == nil ? "answer" : "next_state"
    return try MLDictionaryFeatureProvider(dictionary: [outputName: tensor])
  }
}

public enum MLMultiArrayDataType { case double, float32 }

public final class MLMultiArray {
  public let shape: [NSNumber]
  public let dataType: MLMultiArrayDataType
  public var count: Int { values.count }
  fileprivate var values: [NSNumber]

  public init(shape: [NSNumber], dataType: MLMultiArrayDataType) throws {
    (self.shape, self.dataType) = (shape, dataType)
    values = Array(repeating: NSNumber(value: Float.nan), count: shape.map(\.intValue).reduce(1, *))
  }

  public subscript(idx: Int) -> NSNumber {
    get { values[idx] }
    set { values[idx] = newValue }
  }
}

public struct MLFeatureValue {
  public let multiArrayValue: MLMultiArray?
}

public protocol MLFeatureProvider {
  func featureValue(for featureName: String) -> MLFeatureValue?
}

public final class MLDictionaryFeatureProvider: MLFeatureProvider {
  private let features: [String: Any]

  public init(dictionary: [String: Any]) throws { features = dictionary }

  public func featureValue(for featureName: String) -> MLFeatureValue? {
    features[featureName].map { MLFeatureValue(multiArrayValue: $0 as? MLMultiArray) }
  }
}
