// JNI bridge from the desktop org.pytorch.executorch.Module (ExecuTorch.kt) to the ExecuTorch runtime.

#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor.h>
#include <jni.h>

#include <string>
#include <vector>

using executorch::extension::from_blob;
using executorch::extension::Module;
using executorch::extension::TensorPtr;
using executorch::runtime::EValue;

static std::string to_std_string(JNIEnv* env, jstring java_string) {
  const char* characters = env->GetStringUTFChars(java_string, nullptr);
  std::string text(characters);
  env->ReleaseStringUTFChars(java_string, characters);
  return text;
}

extern "C" {

JNIEXPORT jlong JNICALL Java_org_pytorch_executorch_Bridge_loadModule(JNIEnv* env, jobject, jstring path) {
  return reinterpret_cast<jlong>(new Module(to_std_string(env, path), Module::LoadMode::File));
}

JNIEXPORT void JNICALL Java_org_pytorch_executorch_Bridge_destroyModule(JNIEnv*, jobject, jlong handle) {
  delete reinterpret_cast<Module*>(handle);
}

// Each input buffer is a float32 tensor of shape (1, capacity). As on Android, the output buffers
// alias memory that the next call overwrites.
JNIEXPORT jobjectArray JNICALL Java_org_pytorch_executorch_Bridge_executeMethod(
    JNIEnv* env, jobject, jlong handle, jstring method_name, jobjectArray input_buffers) {
  std::vector<TensorPtr> tensors;
  std::vector<EValue> inputs;
  for (jsize index = 0; index < env->GetArrayLength(input_buffers); ++index) {
    jobject buffer = env->GetObjectArrayElement(input_buffers, index);
    const auto column_count = static_cast<int>(env->GetDirectBufferCapacity(buffer));
    tensors.push_back(from_blob(env->GetDirectBufferAddress(buffer), {1, column_count}));
    inputs.emplace_back(tensors.back());
  }
  const auto outputs = reinterpret_cast<Module*>(handle)->execute(to_std_string(env, method_name), inputs);
  if (!outputs.ok()) {
    const auto message = "ExecuTorch error " + std::to_string(static_cast<int>(outputs.error()));
    env->ThrowNew(env->FindClass("java/lang/RuntimeException"), message.c_str());
    return nullptr;
  }
  const auto output_count = static_cast<jsize>(outputs->size());
  jobjectArray output_buffers = env->NewObjectArray(output_count, env->FindClass("java/nio/ByteBuffer"), nullptr);
  for (jsize index = 0; index < output_count; ++index) {
    const auto& output = outputs->at(index).toTensor();
    jobject buffer = env->NewDirectByteBuffer(output.mutable_data_ptr(), output.nbytes());
    env->SetObjectArrayElement(output_buffers, index, buffer);
  }
  return output_buffers;
}
}
