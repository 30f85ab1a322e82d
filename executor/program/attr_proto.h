#pragma once

#include "framework/registry/op_desc.h"
#include "proto/program.pb.h"

// Attributes and components, to and from their messages.
namespace hedgerow {

// Refuses an attribute with no name, with two values, or that `attrs` already has.
void ReadAttr(const proto::Attr& message, Attributes& attrs);
void WriteAttr(const Attribute& attribute, proto::Attr& message);

// `message` is an InitializerDesc, an OptimizerDesc or a HookDesc, whose fields other than `type`
// are shorthand for attributes.
ComponentDesc ReadComponent(const google::protobuf::Message& message, const std::string& location);
void WriteComponent(const ComponentDesc& component, google::protobuf::Message& message);

}  // namespace hedgerow
